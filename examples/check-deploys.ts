// Find this week's production deploys of a service after which its error rate rose.

interface Input {
  service: string;
  /** How many times the earlier rate counts as a rise. */
  factor?: number;
}

export default async function ({ service, factor = 3 }: Input) {
  const [{ deploys }, { hours }] = await Promise.all([
    tools.releases.list_deploys({ environment: "production" }),
    tools.metrics.error_rates({ service }),
  ]);
  const rate = (from: number, to: number) => {
    const window = (hours ?? []).filter((h) => Date.parse(h.start) >= from && Date.parse(h.start) < to);
    return window.reduce((sum, h) => sum + h.errors, 0) / window.reduce((sum, h) => sum + h.requests, 0);
  };
  const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
  const threeHours = 3 * 3600_000;

  const own = (deploys ?? []).filter((deploy) => deploy.service === service);
  console.log(`${own.length} deploys of ${service}`);
  return own.flatMap(({ version, commit, at }) => {
    const time = Date.parse(at);
    const [before, after] = [rate(time - threeHours, time), rate(time, time + threeHours)];
    return after > factor * before ? [{ version, commit, before: percent(before), after: percent(after) }] : [];
  });
}
