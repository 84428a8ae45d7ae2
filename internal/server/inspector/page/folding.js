// The input of a call that needs approval is shown with every field. What is too long is folded behind a button that
// says how much it hides.

const maxScalarLength = 200;
const maxInlineLength = 80;
const maxUnfoldedElements = 5;
const maxUnfoldedFields = 100;

/** After this many lines of one input, each further nested object or array is folded as a whole. */
const maxUnfoldedLines = 40;

/** @param {string} label @param {() => Node} renderContent returns the replacement of the button */
function createFold(label, renderContent) {
  const button = createButton("button.fold", label, () => {
    button.replaceWith(renderContent());
    disableAnswersBriefly();
  });
  return button;
}

/** @param {string} json compact @param {boolean} preferInline puts a short input on one line */
const renderFoldedJSON = (json, preferInline) => createElement("pre", renderValue(json, "", { lineCount: 0 }, preferInline));

/**
 * @param {string} json
 * @param {string} indent of the line that the value starts on
 * @param {{lineCount: number}} usage
 * @param {boolean} preferInline
 * @returns {Node}
 */
function renderValue(json, indent, usage, preferInline) {
  if (json[0] !== "{" && json[0] !== "[") return renderScalar(json, json[0] === '"' ? "string" : "number");
  if (json.length === 2 || (preferInline && json.length <= maxInlineLength)) return highlightCode(indentJSON(json).replace(/\n */g, " "));
  const members = splitMembers(json);
  const isArray = json[0] === "[";
  const noun = isArray ? "item" : "field";

  /** @param {number} start @param {number} count @param {{lineCount: number}} usage @returns {Node} */
  function renderMembers(start, count, usage) {
    const end = Math.min(members.length, start + count);
    const fragment = document.createDocumentFragment();
    for (let i = start; i < end; i++) {
      usage.lineCount++;
      if (!isArray) fragment.append(renderScalar(members[i].key, "key"), ": ");
      fragment.append(renderValue(members[i].value, indent + "  ", usage, true), i + 1 < members.length ? `,\n${indent}  ` : "");
    }
    const renderNext = () => renderMembers(end, Math.max(10 * count, maxUnfoldedFields), { lineCount: 0 });
    if (end < members.length) fragment.append(createFold(`Show ${formatCount(members.length - end, end ? "more " + noun : noun)}`, renderNext));
    return fragment;
  }

  const maxCount = isArray ? maxUnfoldedElements : maxUnfoldedFields;
  const content = renderMembers(0, usage.lineCount < maxUnfoldedLines ? maxCount : 0, usage);
  return createElement("span", `${json[0]}\n${indent}  `, content, `\n${indent}${json.at(-1)}`);
}

/** @param {string} json a key, string, number or literal @param {string} className */
function renderScalar(json, className) {
  if (json.length <= 1.5 * maxScalarLength) return createElement("span." + className, escapeInvisible(json));
  const rest = json.slice(maxScalarLength, -1);
  return createElement(
    "span." + className,
    escapeInvisible(json.slice(0, maxScalarLength)),
    createFold(`Show ${formatCount(rest.length, "more character")}`, () => new Text(escapeInvisible(rest))),
    json.at(-1),
  );
}
