const maxRenderedLength = 100_000;

const syntaxPattern = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<key>"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=:))/,
    /(?<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*(?:"|\\?$)|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|`[^`\\]*(?:\\[^][^`\\]*)*`)/,
    /(?<tool>\b(?:tools(?:\.[\w$]+)*|search(?=\()))/,
    /(?<number>\b(?:\d[\w.]*|true|false|null|undefined)\b)/,
    /(?<keyword>\b(?:as|async|await|break|catch|class|const|continue|else|export|for|function|if|in|interface|let|new|of|return|throw|try|type|var|while)\b)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** Escapes invisible and bidirectional control characters, which could hide or reorder text. @param {string} text */
const escapeInvisible = (text) =>
  text.replace(/(?![\n\r\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, (character) =>
    character
      .split("")
      .map((unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0"))
      .join(""),
  );

/** Returns a code element with syntax highlighting for TypeScript or JSON. @param {string} source */
function highlightCode(source) {
  const text = escapeInvisible(source);
  const code = createElement("code");
  let offset = 0;
  for (const match of text.slice(0, maxRenderedLength).matchAll(syntaxPattern)) {
    const kind = Object.entries(match.groups ?? {}).find(([, value]) => value)?.[0];
    code.append(text.slice(offset, match.index), createElement("span." + kind, match[0]));
    offset = match.index + match[0].length;
  }
  code.append(text.slice(offset));
  return code;
}

/** Renders up to maxRenderedLength characters of json, with a button for the rest. @param {string} json */
function renderJSON(json) {
  const block = createElement("pre", highlightCode(indentJSON(json.slice(0, maxRenderedLength))));
  if (json.length > maxRenderedLength) {
    block.append(
      "\n",
      createButton("button", `Show all ${formatBytes(json.length)}`, () => block.replaceChildren(escapeInvisible(json))),
    );
  }
  return block;
}

/** @param {string} code @param {number} [errorLine] */
function renderScript(code, errorLine = 0) {
  const text = code.trimEnd().replace(/\r\n?/g, "\n");
  const numbers = text.split("\n").map((_, i) => `${i + 1}\n`);
  const gutter = createElement("pre.gutter", numbers.join(""));
  if (numbers[errorLine - 1]) {
    const marker = createElement("div.faulty", `✕ ${errorLine}`);
    marker.title = "The script failed on this line";
    gutter.replaceChildren(numbers.slice(0, errorLine - 1).join(""), marker, numbers.slice(errorLine).join(""));
  }
  return createElement("div.script", gutter, createElement("pre", highlightCode(text)));
}
