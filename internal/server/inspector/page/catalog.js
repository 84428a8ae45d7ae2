const catalogPageSize = 20;

/** The reasons of the latest search for the namespaces that it skipped. @type {Record<string, string>} */
let skippedNamespaces = {};

/** @param {string} query @param {number} offset @returns {Promise<SearchResult>} */
const searchTools = (query, offset) =>
  fetchJSON("search?" + new URLSearchParams({ query, offset: String(offset), limit: String(catalogPageSize) }));

const refreshDescription = coalesceCalls(async () => {
  const { description } = await fetchJSON("description");
  getElement("description").replaceChildren(
    createElement("summary", `What the model is told · ${formatCount(description.length, "character")}`),
    createElement("pre", escapeInvisible(description)),
  );
});

const refreshCatalog = coalesceCalls(async () => {
  const query = getInput("query").value.trim();
  const result = await searchTools(query, 0);
  skippedNamespaces = result.unavailable ?? {};
  renderUnavailableServers();
  getElement("description").hidden = query !== "";
  getElement("matches").replaceChildren(...renderCatalogPage(query, result));
  if (!result.items.length) getElement("matches").append(createElement("p.muted", query ? "No tool matches." : "There are no tools."));
});

/** Returns the cards of one page, and a button that loads the next. @param {string} query @param {SearchResult} result @returns {HTMLElement[]} */
function renderCatalogPage(query, { items, remaining, next }) {
  const cards = items.map((tool) => createToolCard(tool, false));
  if (!next) return cards;
  const moreButton = createButton("button", `Show more tools (${remaining} remaining)`, async () => {
    const elements = renderCatalogPage(query, await searchTools(query, next.offset));
    moreButton.replaceWith(...elements);
    elements[0]?.focus({ preventScroll: true });
  });
  return [...cards, moreButton];
}

/** @param {Tool} tool @param {boolean} isWhole false for an item of a list, whose texts search() shortens @returns {HTMLElement} */
function createToolCard({ path, effect, description, signature }, isWhole) {
  async function showWhole() {
    const tool = (await searchTools(path, 0)).items.find((item) => item.path === path);
    if (!tool) throw new Error(`${escapeInvisible(path)} is no longer in the catalog.`);
    const wholeCard = createToolCard(tool, true);
    card.replaceWith(wholeCard);
    wholeCard.focus({ preventScroll: true });
  }
  const card = createElement(
    "div.card.match",
    createElement(
      "div.head",
      createElement("h2", escapeInvisible(path)),
      effect && createBadge(effect),
      !isWhole && createButton("button.fold", "Show whole signature", showWhole),
    ),
    description && createElement("p", escapeInvisible(description)),
    signature && createElement("pre", highlightCode(signature)),
  );
  card.tabIndex = -1;
  return card;
}

/** Names the servers whose tools are missing from the catalog or cannot be called. */
function renderUnavailableServers() {
  const reasons = new Map(Object.entries(skippedNamespaces));
  for (const server of servers) {
    if (server.state === "connected") reasons.delete(server.name);
    else if (isUnavailable(server) && !reasons.has(server.name)) reasons.set(server.name, server.error ?? server.state);
  }
  const lines = [...reasons].map(([name, reason]) =>
    createElement("p", createLink("#servers", "a.fault", createElement("strong", escapeInvisible(name))), ": " + escapeInvisible(reason)),
  );
  getElement("unavailable").replaceChildren(createElement("h3", "Unavailable servers"), ...lines);
  getElement("unavailable").hidden = !lines.length;
}
