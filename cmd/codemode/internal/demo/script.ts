// Which deploys this week raised their service's error rate?
const { deploys } = await tools.releases.list_deploys({ environment: "production" });
const services = [...new Set(deploys.map((d) => d.service))];
const series = await Promise.all(services.map((service) => tools.metrics.error_rates({ service })));

const mean = (hours: { errors: number; requests: number }[]) =>
  hours.reduce((sum, h) => sum + h.errors / h.requests, 0) / hours.length;
const percent = (rate: number) => rate.toLocaleString("en-US", { style: "percent", minimumFractionDigits: 1 });

return deploys.flatMap(({ service, version, at }) => {
  const { hours } = series[services.indexOf(service)];
  const i = hours.findIndex((h) => h.start >= at);
  const [before, after] = [mean(hours.slice(i - 3, i)), mean(hours.slice(i, i + 3))];
  return after > 3 * before ? [`${service} ${version}: ${percent(before)} to ${percent(after)}`] : [];
});
