// A server's form. The API checks all its constraints, and the form shows the API's error.

/** @param {Elicitation} elicitation @param {(body: object) => Promise<unknown>} sendAnswer */
function createElicitationForm({ message, url, requestedSchema }, sendAnswer) {
  const required = Array.isArray(requestedSchema?.required) ? requestedSchema.required : [];
  const fields = Object.entries(requestedSchema?.properties ?? {}).map(([name, field]) =>
    createFormField(name, field ?? {}, required.includes(name)),
  );
  const errorMessage = Object.assign(createElement("p.fault"), { role: "alert", hidden: true });
  // A server's URL is shown as text, not as a link, so that the user reviews it before opening it.
  const form = createElement(
    "form",
    createElement("p", escapeInvisible(String(message ?? ""))),
    url && createElement("pre", escapeInvisible(String(url))),
    ...fields.map((field) => field.label),
    createElement(
      "div.actions",
      createElement("button.primary", url ? "Done" : "Send"),
      createButton("button.danger", "Decline", () => sendAnswer({ action: "decline" })),
    ),
    errorMessage,
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const content = url ? undefined : Object.fromEntries(fields.map(({ name, readValue }) => [name, readValue()]));
    sendAnswer({ action: "accept", content }).catch((error) => {
      errorMessage.textContent = "Not sent: " + escapeInvisible(error.message);
      errorMessage.hidden = false;
      // The message has moved the cards below this one.
      for (const card of questionCards.values()) if (!card.contains(form)) disableAnswersBriefly(card);
    });
  });
  return form;
}

/** @typedef {{element: HTMLElement, readValue: () => unknown}} Control readValue returns undefined to omit the field */

/** @param {string} name @param {Field} field @param {boolean} required */
function createFormField(name, field, required) {
  const choices = listChoices(field.items ?? field);
  const { element, readValue } = choices ? createSelect(field, choices, required) : createInput(field, required);
  const hints = [field.description, required && "required", ...describeConstraints(field)];
  const label = createElement(
    "label",
    createElement("span", escapeInvisible(String(field.title ?? name))),
    element,
    createElement("span.muted", escapeInvisible(hints.filter(Boolean).join(" · "))),
  );
  return { name, label, readValue };
}

/** @param {Field} field @returns {Choice[] | undefined} */
function listChoices(field) {
  if (Array.isArray(field.enum)) return field.enum.map((value, i) => ({ const: value, title: field.enumNames?.[i] }));
  return [field.oneOf, field.anyOf].find((choices) => Array.isArray(choices) && choices.every((choice) => choice?.const !== undefined));
}

/** @param {Field} field */
function describeConstraints(field) {
  /** @param {number | undefined} min @param {number | undefined} max @param {string} unit */
  function describeRange(min, max, unit) {
    if (min === undefined) return max !== undefined && `at most ${max}${unit}`;
    return max === undefined ? `at least ${min}${unit}` : `${min} to ${max}${unit}`;
  }
  return [
    describeRange(field.minimum, field.maximum, ""),
    describeRange(field.minLength, field.maxLength, " characters"),
    describeRange(field.minItems, field.maxItems, " selected"),
    field.format,
    field.pattern && `matches ${field.pattern}`,
  ];
}

/** @param {Field} field @param {Choice[]} choices @param {boolean} required @returns {Control} */
function createSelect(field, choices, required) {
  const select = document.createElement("select");
  select.multiple = field.type === "array";
  select.required = required && !select.multiple;
  if (!select.multiple) select.add(new Option());
  const defaults = [field.default].flat();
  const options = choices.map(
    (choice) => new Option(escapeInvisible(String(choice.title ?? choice.const)), String(choice.const), false, defaults.includes(choice.const)),
  );
  for (const option of options) select.add(option);
  function readValue() {
    const values = choices.filter((_, i) => options[i].selected).map((choice) => choice.const);
    if (!select.multiple) return values[0];
    return values.length || required ? values : undefined;
  }
  return { element: select, readValue };
}

/** @param {Field} field @param {boolean} required @returns {Control} */
function createInput(field, required) {
  const input = document.createElement("input");
  if (field.type === "boolean") {
    Object.assign(input, { type: "checkbox", checked: field.default === true });
    return { element: input, readValue: () => input.checked };
  }
  const isNumeric = field.type === "number" || field.type === "integer";
  if (isNumeric) {
    // Number() would round a larger integer.
    const limit = field.type === "integer" ? Number.MAX_SAFE_INTEGER : Number.MAX_VALUE;
    Object.assign(input, { type: "number", step: "any", min: field.minimum ?? -limit, max: field.maximum ?? limit });
  } else if (field.format === "date") {
    input.type = "date";
  }
  Object.assign(input, { required, value: field.default ?? "" });
  return { element: input, readValue: () => (input.value === "" ? undefined : isNumeric ? Number(input.value) : input.value) };
}
