// Joins the parts of the report: the chosen face, the keys, and printing.

let clip = JSON.parse(byId("clip").text);
// What is shown: a face with its curves and events, a range of time, a moment, and maybe an event.
const view = { face: null, range: clip.range_s, cursor_s: clip.range_s[0], event: undefined };
let measured = null; // the latest subject's curves, which most corrections leave as they are
const keys = {
  ArrowLeft: () => pan(-1),
  ArrowRight: () => pan(1),
  ArrowUp: () => stepEvent(-1),
  ArrowDown: () => stepEvent(1),
  ",": () => stepFrame(-1),
  ".": () => stepFrame(1),
  "+": () => zoomBy(1 / 2),
  "-": () => zoomBy(2),
};

function showMoment(time_s) {
  const before = view.event;
  placeCursor(time_s);
  showEvent(eventAt(view.cursor_s));
  seekVideo();
  if (view.event !== before) return drawTimeCharts();
}

function drawBlinkCharts() {
  const { subject, curves, events } = view.face;
  const blinks = events.filter(isBlink);
  byId("averaged").textContent = blinks.length;
  const means = EYES.map((eye) => eyeLine(eye, averageBlink(curves.time_s, curves[`lid_${eye}`], blinks)));
  const least_s = clip.rated_subjects.includes(subject) ? clip.min_observed_s : Infinity;
  const { middle_s: x, blinksPerMinute, perclosPercent } = rates(curves, blinks, clip.range_s, clip.periods, least_s);
  const bars = { name: "Blinks a minute", type: "bar", x, y: clip.timed_subjects.includes(subject) ? blinksPerMinute : x.map(() => null), marker: { color: "#a9bdd1" }, yhoverformat: ".1f" };
  const perclos = { ...line("PERCLOS", MARKS.long.color, { x, y: perclosPercent }), mode: "lines+markers", yaxis: "y2" };
  const layout = {
    xaxis: { range: [...clip.range_s], fixedrange: true },
    yaxis: { rangemode: "tozero" },
    yaxis2: { overlaying: "y", side: "right", rangemode: "tozero", tickmode: "auto", ticksuffix: "%", showgrid: false, zeroline: false, fixedrange: true },
  };
  return Promise.all([
    drawChart("average", means, { xaxis: AVERAGE_AXIS, yaxis: CLOSURE_AXIS }),
    drawChart("rates", [bars, perclos], layout),
  ]);
}

async function readFace(subject) {
  if (measured?.subject !== subject) measured = { subject, curves: readCurves(subject, clip.columns) };
  const curves = { ...(await measured.curves) };
  curves.closed = curves.closed.slice();
  const events = stored("event", subject).sort((a, b) => a.onset_s - b.onset_s);
  for (const { onset_s, duration_s } of events.filter((event) => !isCounted(event))) {
    const [first, end] = [onset_s, onset_s + duration_s].map((time_s) => firstRowFrom(curves.time_s, time_s));
    for (let row = first; row < end; row++) curves.closed[row] &&= 0; // a rejected closure adds nothing to PERCLOS
  }
  return {
    subject,
    curves,
    events,
    episodes: stored("episode", subject),
    gaps: gaps(curves.time_s, curves.track, clip.range_s),
    eyeGaps: gaps(curves.time_s, curves.closed, clip.range_s),
    unusable: clip.unusable_s.filter(([whose]) => whose === subject).map(([, ...span_s]) => span_s),
  };
}

function showFace(face) {
  view.face = face;
  for (const summary of all("[data-summary]")) summary.hidden = +summary.dataset.summary !== face.subject;
  for (const button of all("[data-face]")) {
    button.ariaPressed = +button.dataset.face === face.subject;
    button.onclick = () => chooseFace(+button.dataset.face);
  }
  listEvents();
  drawOverview();
  document.dispatchEvent(new Event("faceshown"));
  return drawBlinkCharts();
}

async function chooseFace(subject, isZoomed = false) {
  await showFace(await readFace(subject));
  showEvent(listedEvents()[0]);
  view.cursor_s = view.event?.peak_s ?? view.face.curves.time_s[0];
  seekVideo();
  await (isZoomed && view.event ? chooseEvent(view.event) : zoomTo(clip.range_s));
}

function pressKey(press) {
  const isTyping = press.target.matches("select, input:not([type=checkbox])");
  if (!Object.hasOwn(keys, press.key) || isTyping || press.ctrlKey || press.metaKey || press.altKey) return;
  press.preventDefault();
  keys[press.key]();
}

function connectPrinting() {
  let shown;
  addEventListener("beforeprint", () => {
    shown = view.range;
    zoomTo(clip.range_s);
  });
  addEventListener("afterprint", () => zoomTo(shown));
}

async function start() {
  if (clip.main_subject === null) return;
  await chooseFace(clip.main_subject, byId("doubtful-first").checked);
  for (const connect of [connectTimeline, connectEvents, connectPlayer, connectPrinting]) connect();
  addEventListener("keydown", pressKey);
  await findVideo(location.protocol === "file:" ? clip.footage.urls : []);
}

// A review's script comes later in the page, and has a say in how it opens.
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const started = parsed.then(start).then(() => (document.body.dataset.ready = ""));
