/** Starts a run that resumes run, and selects it. @param {Run} run */
async function resumeRun(run) {
  const decisions = run.unknownWrites ? await askAboutUnknownWrites(run.unknownWrites) : {};
  if (!decisions) return;
  // Without code, the script is that of the journal's latest run, which need not be the displayed one.
  const code = run.thinned ? undefined : run.code;
  const { id } = await fetchJSON("runs", { resume: run.id, code, session: run.session, wait: false, ...decisions });
  location.hash = "runs/" + id;
}

/**
 * Asks whether to skip or resend each write. No choice is preselected.
 * @param {UnknownWrite[]} writes
 * @returns {Promise<{skip: number[], resend: number[]} | undefined>} undefined if the user cancels
 */
async function askAboutUnknownWrites(writes) {
  /** @param {UnknownWrite} write @param {string} value @param {string} label */
  const createChoice = (write, value, label) =>
    createElement("label", Object.assign(createElement("input"), { type: "radio", name: write.number, value, required: true }), label);
  const dialog = document.createElement("dialog");
  const form = document.createElement("form");
  form.method = "dialog";
  form.append(
    createElement("h2", "Did these writes take effect?"),
    createElement("p.muted", "They were sent and got no response. Check each one before you resume. A skipped write returns null."),
    ...writes.map((write) =>
      createElement(
        "fieldset",
        createElement("legend.tool", escapeInvisible(write.tool)),
        createElement("pre", escapeInvisible(write.preview)),
        createChoice(write, "skip", "Yes: skip it"),
        createChoice(write, "resend", "No: send it again"),
      ),
    ),
    createElement(
      "div.actions",
      Object.assign(createElement("button.primary", "Resume"), { value: "resume" }),
      createButton("button", "Cancel", () => dialog.close()),
    ),
  );
  dialog.className = "card";
  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  if (dialog.returnValue !== "resume") return undefined;
  const choices = new FormData(form);
  /** @param {string} value */
  const listNumbers = (value) => writes.map((write) => write.number).filter((number) => choices.get(String(number)) === value);
  return { skip: listNumbers("skip"), resend: listNumbers("resend") };
}
