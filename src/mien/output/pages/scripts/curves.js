// Reads the measurements stored in the page, and derives the curves to draw.
// A face's curves hold NaN wherever something was not seen.

const THINNED_STEPS = 1000; // about one for each pixel across a chart
const AVERAGE_FROM_S = -0.3; // a lid closes faster
const AVERAGE_TO_S = 0.5; // than it reopens
const AVERAGE_STEP_S = 0.005; // about a frame of the fastest video
const AVERAGE_AXIS = { range: [AVERAGE_FROM_S, AVERAGE_TO_S], fixedrange: true };
const LEAST_SEEN_SHARE = 0.25; // a rate from less of its period would be mostly chance

const stored = (kind, owner) => all(`script[data-${kind}="${owner}"]`).map((block) => JSON.parse(block.text));

async function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n); // a callback takes ten times as long
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Float32Array(await new Response(stream).arrayBuffer());
}

async function readCurves(subject, columns) {
  const blocks = stored("curves", subject);
  const rows = blocks.reduce((sum, block) => sum + block.rows, 0);
  const curves = Object.fromEntries(columns.map((name) => [name, new Float64Array(rows)]));
  let row = 0;
  for (const block of blocks) {
    const values = await inflate(block.values);
    columns.forEach((name, n) => curves[name].set(values.subarray(n * block.rows, (n + 1) * block.rows), row));
    for (const end = row + block.rows; row < end; row++) curves.time_s[row] += block.start_s;
  }
  return curves;
}

function firstRowFrom(times, time_s) {
  let low = 0, high = times.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time_s) low = middle + 1;
    else high = middle;
  }
  return low;
}

function nearestRow(times, time_s, isUsable = () => true) {
  let after = firstRowFrom(times, time_s), before = after - 1;
  while (after < times.length && !isUsable(after)) after++;
  while (before >= 0 && !isUsable(before)) before--;
  return before < 0 || times[after] - time_s < time_s - times[before] ? after : before;
}

// Keeps the lowest and the highest sample of each step, and every gap: no blink can go missing.
function thinned(times, values, [from_s, to_s]) {
  const x = [], y = [], step_s = (to_s - from_s) / THINNED_STEPS;
  const end = Math.min(times.length, firstRowFrom(times, to_s) + 1);
  for (let row = Math.max(0, firstRowFrom(times, from_s) - 1); row < end; ) {
    if (Number.isNaN(values[row])) {
      if (y.at(-1) !== null) x.push(times[row]), y.push(null);
      row++;
      continue;
    }
    let low = row, high = row;
    for (const until_s = times[row++] + step_s; row < end && times[row] < until_s && !Number.isNaN(values[row]); row++) {
      if (values[row] < values[low]) low = row;
      if (values[row] > values[high]) high = row;
    }
    for (const kept of new Set([Math.min(low, high), Math.max(low, high)])) x.push(times[kept]), y.push(values[kept]);
  }
  return { x, y };
}

// The stretches of `range` in which a column has no value.
function gaps(times, values, [from_s, to_s]) {
  const found = [];
  let since_s = from_s;
  times.forEach((time_s, row) => {
    if (Number.isNaN(values[row])) since_s ??= time_s;
    else if (since_s !== null) {
      if (time_s > since_s) found.push([since_s, time_s]);
      since_s = null;
    }
  });
  return since_s === null ? found : [...found, [since_s, to_s]];
}

function valueAt(times, values, time_s) {
  const row = firstRowFrom(times, time_s);
  const share = (time_s - times[row - 1]) / (times[row] - times[row - 1]);
  return values[row - 1] + share * (values[row] - values[row - 1]);
}

// One eye's mean closure around the blinks' peaks.
function averageBlink(times, lid, blinks) {
  const x = [], y = [];
  for (let offset_s = AVERAGE_FROM_S; offset_s <= AVERAGE_TO_S; offset_s += AVERAGE_STEP_S) {
    const seen = blinks.map((blink) => valueAt(times, lid, blink.peak_s + offset_s)).filter(Number.isFinite);
    x.push(offset_s);
    y.push(seen.length ? seen.reduce((sum, value) => sum + value) / seen.length : null);
  }
  return { x, y };
}

// Blinks a minute and PERCLOS in percent for equal periods, over the time with an eye in sight.
function rates(curves, blinks, [from_s, to_s], count, least_s) {
  const period_s = (to_s - from_s) / count;
  const periods = Array.from({ length: count }, () => ({ seen_s: 0, closed_s: 0, blinks: 0 }));
  const periodAt = (time_s) => periods[clamp(Math.floor((time_s - from_s) / period_s), 0, count - 1)];
  const { time_s, closed, track } = curves;
  for (let row = 1; row < time_s.length; row++) {
    if (Number.isNaN(track[row - 1]) || Number.isNaN(closed[row])) continue;
    const period = periodAt(time_s[row]), step_s = time_s[row] - time_s[row - 1];
    period.seen_s += step_s;
    period.closed_s += step_s * closed[row];
  }
  for (const blink of blinks) periodAt(blink.peak_s).blinks++;
  const perSeenSecond = (amount) =>
    periods.map((period) => (period.seen_s >= Math.max(least_s, LEAST_SEEN_SHARE * period_s) ? amount(period) / period.seen_s : null));
  return {
    middle_s: periods.map((_, n) => from_s + (n + 0.5) * period_s),
    blinksPerMinute: perSeenSecond((period) => 60 * period.blinks),
    perclosPercent: perSeenSecond((period) => 100 * period.closed_s),
  };
}
