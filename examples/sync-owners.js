/**
 * Copy who owns which service from a CODEOWNERS file into the knowledge graph. It adds only what is missing.
 *
 * @param {object} input
 * @param {string} [input.path="CODEOWNERS"]
 * @param {boolean} [input.dryRun] Report what is missing, and write nothing.
 */
export default async function ({ path = "CODEOWNERS", dryRun = false } = {}) {
  const [file, graph] = await Promise.all([
    retry(() => tools.files.read_text_file({ path })),
    retry(() => tools.memory.read_graph({})),
  ]);
  const missing = [...file.content.matchAll(/^\/services\/([^/\s]+)\/\s+(.+)$/gm)]
    .flatMap(([, service, teams]) => teams.trim().split(/\s+/).map((team) => ({ from: team, to: service, relationType: "owns" })))
    .filter(({ from, to }) => !graph.relations.some((known) => known.from === from && known.to === to));

  if (missing.length > 0 && !dryRun) {
    const names = [...new Set(missing.flatMap(({ from, to }) => [from, to]))];
    const entities = names.map((name) => ({ name, entityType: name.startsWith("@") ? "team" : "service", observations: [] }));
    await retry(() => tools.memory.create_entities({ entities }));
    await retry(() => tools.memory.create_relations({ relations: missing }));
  }
  return missing.map(({ from, to }) => `${from} owns ${to}`);
}

/**
 * @template T
 * @param {() => Promise<T>} call
 */
async function retry(call) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === 3) throw error;
      await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** attempt * (1 + Math.random())));
    }
  }
}
