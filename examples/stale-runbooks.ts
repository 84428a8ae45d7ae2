// List the runbooks that nobody has reviewed lately, with their owners.

interface Input {
  directory?: string;
  /** The age at which a review no longer counts. */
  days?: number;
}

export default async function ({ directory = "runbooks", days = 180 }: Input = {}) {
  const listing = await tools.files.list_directory({ path: directory });
  const names = [...listing.content.matchAll(/^\[FILE\] (.+\.md)$/gm)].map((match) => match[1]);
  const stale: { runbook: string; owner?: string; daysSinceReview: number | null }[] = [];

  // Two readers share the list, so a large directory never overloads the server.
  const reader = async () => {
    for (let name; (name = names.shift()); ) {
      const { content } = await tools.files.read_text_file({ path: `${directory}/${name}`, head: 10 });
      const field = (label: string) => content.match(new RegExp(`^${label}: (.+)$`, "m"))?.[1];
      const reviewed = field("Reviewed");
      const age = reviewed ? Math.floor((Date.now() - Date.parse(reviewed)) / 86_400_000) : null;
      if (age === null || age > days) stale.push({ runbook: name, owner: field("Owner"), daysSinceReview: age });
    }
  };
  await Promise.all([reader(), reader()]);
  return stale.sort((a, b) => a.runbook.localeCompare(b.runbook));
}
