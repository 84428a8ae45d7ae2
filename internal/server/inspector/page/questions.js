/** Cards by question id. They are reused so that a form keeps its input. @type {Map<string, HTMLElement>} */
let questionCards = new Map();

const maxUnfoldedCalls = 20;

const refreshQuestions = coalesceCalls(async () => {
  const previousCards = questionCards;
  const texts = splitElements(getMember(await fetchText("questions"), "items") ?? "[]");
  questionCards = new Map();
  for (const text of texts) {
    /** @type {Question} */
    const question = JSON.parse(text);
    questionCards.set(question.id, previousCards.get(question.id) ?? createQuestionCard(question, text));
  }
  updateChildren(getElement("questions"), [...questionCards.values()]);
  document.title = questionCards.size ? `(${questionCards.size}) codemode` : "codemode";
  // A new card is last, so it moves no other card. The removal of a card can move everything.
  for (const [id, card] of questionCards) if (!previousCards.has(id)) disableAnswersBriefly(card);
  if ([...previousCards.keys()].some((id) => !questionCards.has(id))) disableAnswersBriefly(document.body);
});

/** Briefly disables the buttons in container that answer a question or act on a run. @param {Element} [container] */
function disableAnswersBriefly(container = getElement("questions")) {
  container.querySelectorAll(".actions").forEach(disableButtonsBriefly);
}

/** @param {Question} question @param {string} json its text, which has the exact inputs */
function createQuestionCard(question, json) {
  /** @param {object} body */
  async function sendAnswer(body) {
    await fetchAPI("questions/" + question.id, body);
    refreshQuestions();
  }
  const tool = createElement("strong", escapeInvisible(`${question.server}.${question.tool}`));
  const originParts = [formatOtherCaller(question), question.runId, `session ${escapeInvisible(question.session)}`];
  const origin = createLink("#runs/" + question.runId, "a.muted", originParts.filter(Boolean).join(" · "));
  if (question.elicitation) {
    return createElement(
      "div.card.question",
      createElement("div.about", createElement("span", tool, " has a question"), origin),
      createElicitationForm(question.elicitation, sendAnswer),
    );
  }
  const inputs = splitElements(getMember(json, "inputs") ?? `[${getMember(json, "input") ?? "{}"}]`);
  const isGroup = inputs.length > 1;
  /** @param {string} selector @param {string} label @param {string} decision */
  const createAnswerButton = (selector, label, decision) => createButton(selector, label, () => sendAnswer({ decision, all: true }));
  return createElement(
    "div.card.question",
    createElement(
      "div.about",
      createElement("span", isGroup ? `Allow ${inputs.length} calls of ` : "Allow ", tool, "?"),
      question.reason && createElement("span.muted", `It needs approval because ${escapeInvisible(question.reason)}.`),
      origin,
    ),
    renderInputs(inputs),
    createElement(
      "div.actions",
      createAnswerButton("button.primary", isGroup ? `Allow once (${inputs.length} calls)` : "Allow once", "once"),
      createAnswerButton("button", "For this run", "run"),
      createAnswerButton("button", "Always in this session", "always"),
      createAnswerButton("button.danger", "Reject", "reject"),
    ),
  );
}

/** @param {string[]} inputs as JSON */
function renderInputs(inputs) {
  /** @param {string[]} texts */
  function renderItems(texts) {
    const fragment = document.createDocumentFragment();
    for (const text of texts) fragment.append(createElement("li", renderFoldedJSON(text, inputs.length > 1)));
    return fragment;
  }
  const folded = inputs.slice(maxUnfoldedCalls);
  return createElement(
    "ol.inputs",
    renderItems(inputs.slice(0, maxUnfoldedCalls)),
    folded.length > 0 && createFold(`Show ${formatCount(folded.length, "more call")}`, () => renderItems(folded)),
  );
}
