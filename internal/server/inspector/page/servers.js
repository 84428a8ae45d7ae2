/** @type {Server[]} */
let servers = [];
let renderedServersJSON = "";

/** @param {Server} server */
const isUnavailable = (server) => !["idle", "starting", "connected"].includes(server.state);

const refreshServers = coalesceCalls(async () => {
  servers = (await fetchJSON("servers")).items;
  if (renderedServersJSON === JSON.stringify(servers)) return;
  renderedServersJSON = JSON.stringify(servers);
  const unavailableCount = servers.filter(isUnavailable).length;
  Object.assign(getElement("server-count"), { textContent: `${unavailableCount} unavailable`, hidden: !unavailableCount });
  getElement("view-servers").replaceChildren(
    ...(servers.length ? servers.map(createServerCard) : [createEmptyState("No servers are configured")]),
  );
  renderUnavailableServers();
});

/** @param {Server} server */
function createServerCard(server) {
  const facts = [
    formatCount(server.tools, "tool"),
    server.protocol && `protocol ${escapeInvisible(server.protocol)}`,
    server.startupMs && `started in ${formatDuration(server.startupMs)}`,
    server.inFlight && `${formatCount(server.inFlight, "call")} in flight`,
  ];
  return createElement(
    "div.card.server",
    createElement(
      "div.head",
      createBadge(server.state),
      createElement("h2", escapeInvisible(server.name)),
      createElement("span.muted", facts.filter(Boolean).join(" · ")),
    ),
    server.error && createElement("pre.fault", escapeInvisible(server.error)),
    server.stderr && createElement("pre.aside", escapeInvisible(server.stderr)),
    server.warnings && createElement("pre.aside", escapeInvisible(server.warnings.join("\n"))),
  );
}
