/** A scrape, with each series under its name as it is written: `name{label="value"}`. */
export async function scrape({ url }: { url: string }, headers = {}) {
  const response = await fetch(`${url}/metrics`, { headers });
  const text = await response.text();
  if (!response.ok) throw new Error(`The scrape gave ${response.status}: ${text}`);
  const lines = [...text.matchAll(/^([a-z].*) (\S+)$/gm)];
  return { text, series: Object.fromEntries(lines.map(([, name, value]) => [name, Number(value)])) };
}

export const seriesOf = async (server: { url: string }) => (await scrape(server)).series;
