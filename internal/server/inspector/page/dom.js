// The page's scripts are concatenated into one module, in the order listed in inspector.go.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Creates an element. String children become text nodes and are never parsed as HTML.
 * @param {string} selector a tag and its classes, such as "div.card"
 * @param {...Child} children
 */
function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter((child) => typeof child === "string" || child instanceof Node));
  return element;
}

/** @param {string} id */
const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const getInput = (id) => /** @type {HTMLInputElement} */ (getElement(id));

/** @param {string} selector @param {string} label @param {() => unknown} onClick may return a promise */
function createButton(selector, label, onClick) {
  const element = /** @type {HTMLButtonElement} */ (createElement(selector, label));
  element.type = "button";
  element.addEventListener("click", async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true"; // Unlike "disabled", this keeps the focus.
    try {
      await onClick();
    } catch (error) {
      showError(error);
    }
    element.ariaBusy = null;
  });
  return element;
}

const clickDelayMillis = 800;

/** @type {WeakMap<Element, number>} */
const enableTimers = new WeakMap();

/**
 * Disables the buttons in container for clickDelayMillis. Call it when they appear or move, so that they do not get a
 * click that was aimed at the previous content of their position.
 * @param {Element} container
 */
function disableButtonsBriefly(container) {
  for (const button of container.querySelectorAll("button")) {
    button.ariaDisabled = "true";
    clearTimeout(enableTimers.get(button));
    enableTimers.set(
      button,
      setTimeout(() => (button.ariaDisabled = null), clickDelayMillis),
    );
  }
}

/** Cancels a click on a button that is briefly disabled, or that repeats the previous click. @param {MouseEvent} event */
function cancelUnintendedClick(event) {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (!button || (!button.ariaDisabled && event.detail <= 1)) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Leaves the text node in place if it is unchanged, which keeps a selection. @param {Element} element @param {string} text */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Makes children the children of parent, without detaching those that stay. @param {Element} parent @param {Element[]} children */
function updateChildren(parent, children) {
  const retained = new Set(children);
  for (const child of [...parent.children]) if (!retained.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Scrolls container, and none of its ancestors, so that element is at its center. @param {Element} container @param {Element} element */
function scrollToCenter(container, element) {
  const bounds = element.getBoundingClientRect();
  container.scrollTop += bounds.top - container.getBoundingClientRect().top - (container.clientHeight - bounds.height) / 2;
}

/** @param {string} href @param {string} selector @param {...Child} children */
function createLink(href, selector, ...children) {
  const element = createElement(selector, ...children);
  element.setAttribute("href", href);
  return element;
}

/** @param {string} title @param {...Child} children */
const createCard = (title, ...children) => createElement("section.card", createElement("h3", title), ...children);

/** @param {string} state */
const createBadge = (state) => createElement("span.state." + state.replace(/\W/g, "-"), state);

/** @param {string} title @param {string} [explanation] */
const createEmptyState = (title, explanation) =>
  createElement("div.empty", createElement("h2", title), explanation && createElement("p.muted", explanation));

let noticeTimer = 0;

/** @param {unknown} error */
function showError(error) {
  getElement("notice").textContent = error instanceof Error ? error.message : String(error);
  getElement("notice").hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (getElement("notice").hidden = true), 8000);
}

/** True if a view may be out of date although the server has no new event. The next poll then reloads all views. */
let isStale = true;

/**
 * Returns a function that schedules task. Executions never overlap, and one always starts after the latest call.
 * @param {() => Promise<void>} task
 */
function coalesceCalls(task) {
  let pending = false;
  let running = false;
  return async () => {
    pending = true;
    if (running) return;
    for (running = true; pending; await sleep(150)) {
      pending = false;
      await task().catch((error) => {
        isStale = true;
        if (!(error instanceof ConnectionError)) showError(error);
      });
    }
    running = false;
  };
}

/** @param {number} ms @returns {Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {number} bytes */
function formatBytes(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} ms */
function formatDuration(ms) {
  if (ms < 1000) return `${Math.max(0, ms).toFixed(ms < 10 ? 1 : 0)} ms`;
  return ms < 60e3 ? `${(ms / 1e3).toFixed(1)} s` : `${Math.floor(ms / 60e3)} min ${Math.floor((ms % 60e3) / 1e3)} s`;
}

/** Parses an RFC 3339 time with sub-millisecond precision. The default is the current time. @param {string} [time] */
const parseMillis = (time) => (time ? Date.parse(time) + Number("0." + (/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0)) : Date.now());

/** @param {{started: string, ended?: string}} span */
const getElapsedMillis = (span) => parseMillis(span.ended) - parseMillis(span.started);

/** @param {number} count @param {string} noun */
const formatCount = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
