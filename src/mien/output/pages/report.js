// Draws the chosen face's charts, and shows the chosen event.

const clip = JSON.parse(byId("clip").text);
const MARKS = {
  blink: { symbol: "circle", color: "#1d2733" },
  partial: { symbol: "circle-open", color: "#1d2733" },
  long: { symbol: "square", color: "#b3261e" },
  wink_left: { symbol: "diamond", color: themeColour("left") },
  wink_right: { symbol: "diamond", color: themeColour("right") },
};
const MARK_HEIGHT = 1.12;
const PALETTE = ["#3d8f6b", "#7a4fb5", "#c2387a", "#8a6d1b", "#1593a5", "#5b6878"];
const POSE = { pitch_deg: "Pitch (nose down)", yaw_deg: "Yaw (to their right)", roll_deg: "Roll (to their left)" };
const TIME_CHARTS = ["lids", "pose", "actions"];
const AROUND_EVENT_S = 1;

let face; // the curves, events and gaps of the chosen face
let range = clip.range_s;
let chosen = -1;

function gapTrace(spans) {
  return {
    name: "Not seen",
    x: spans.flatMap(([from_s, to_s]) => [from_s, from_s, to_s, to_s, null]),
    y: spans.flatMap(() => [-1, 2, 2, -1, null]),
    yaxis: "y2", mode: "lines", fill: "toself", hoverinfo: "skip",
    fillcolor: "rgba(120,132,148,.22)", line: { width: 1, color: "rgba(120,132,148,.22)" },
  };
}

function markTraces() {
  return Object.entries(MARKS).map(([kind, marker]) => {
    const events = face.events.filter((event) => event.kind === kind);
    return {
      name: clip.kind_names[kind],
      x: events.map((event) => event.peak_s),
      y: events.map(() => MARK_HEIGHT),
      customdata: events.map((event) => event.number),
      mode: "markers", marker: { ...marker, size: 9 }, hovertemplate: "%{x:.2f} s",
    };
  });
}

function drawTimeCharts() {
  const curve = (name) => thinned(face.curves.time_s, face.curves[name], range);
  const lines = (names) => Object.entries(names).map(([name, label], n) => line(label, PALETTE[n], curve(name)));
  const layout = (yaxis) => ({
    xaxis: { range: [...range] },
    yaxis,
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", uirevision: "kept" },
  });
  const lids = EYES.map((eye) => eyeLine(eye, curve(`lid_${eye}`)));
  const event = face.events[chosen];
  const highlight = event && {
    type: "rect", x0: event.onset_s, x1: event.onset_s + event.duration_s, yref: "paper", y0: 0, y1: 1,
    fillcolor: "#fff0b8", line: { width: 0 }, layer: "below",
  };
  const config = { doubleClick: false, showTips: false };
  return Promise.all([
    drawChart("lids", [...lids, ...markTraces(), gapTrace(face.eyeGaps)], { ...layout(CLOSURE_AXIS), shapes: event ? [highlight] : [] }, config),
    drawChart("pose", [...lines(POSE), gapTrace(face.gaps)], layout({ ticksuffix: "°" }), config),
    drawChart("actions", [...lines(clip.action_names), gapTrace(face.gaps)], layout({}), config),
  ]);
}

function zoomTo(newRange) {
  range = newRange;
  return drawTimeCharts();
}

function drawBlinkCharts() {
  const { curves, events } = face;
  const blinks = events.filter(({ kind }) => kind === "blink" || kind === "partial");
  byId("averaged").textContent = blinks.length;
  const means = EYES.map((eye) => eyeLine(eye, averageBlink(curves.time_s, curves[`lid_${eye}`], blinks)));
  const found = rates(curves, blinks, clip.range_s, clip.periods, clip.closed_level);
  const x = found.middle_s, yhoverformat = ".1f";
  const bars = { name: "Blinks a minute", type: "bar", x, y: found.blinksPerMinute, marker: { color: "#a9bdd1" }, yhoverformat };
  const perclos = { ...line("PERCLOS", MARKS.long.color, { x, y: found.perclosPercent }), mode: "lines+markers", yaxis: "y2" };
  const yaxis2 = { overlaying: "y", side: "right", rangemode: "tozero", tickmode: "auto", ticksuffix: "%", showgrid: false, zeroline: false, fixedrange: true };
  return Promise.all([
    drawChart("average", means, { xaxis: { range: [AVERAGE_FROM_S, AVERAGE_TO_S], fixedrange: true }, yaxis: CLOSURE_AXIS }),
    drawChart("rates", [bars, perclos], { xaxis: { range: [...clip.range_s], fixedrange: true }, yaxis: { rangemode: "tozero" }, yaxis2 }),
  ]);
}

function listEvents() {
  const body = byId("events").tBodies[0];
  body.replaceChildren();
  for (const event of face.events) {
    const row = body.insertRow();
    const closure = (eye) => (event[eye] ? `${event[eye].peak.toFixed(2)}${event[eye].complete ? " ✓" : ""}` : "not seen");
    const cells = [`${event.onset_s.toFixed(2)} s`, clip.kind_names[event.kind], `${Math.round(1000 * event.duration_s)} ms`];
    for (const text of [...cells, ...EYES.map(closure)]) row.insertCell().textContent = text;
    row.onclick = () => chooseEvent(event.number);
  }
}

function showEvent(number) {
  chosen = number;
  const event = face.events[number], rows = byId("events").tBodies[0].rows;
  byId("event-title").textContent = event
    ? `${clip.kind_names[event.kind]} at ${event.onset_s.toFixed(2)} s (${number + 1} of ${face.events.length})`
    : "No events";
  byId("strip").replaceChildren(...(event?.strip ?? []).map(({ time_s, jpeg }) => {
    const figure = byId("eye-picture").content.cloneNode(true);
    figure.querySelector("img").src = `data:image/jpeg;base64,${jpeg}`;
    figure.querySelector("figcaption").textContent = `${time_s.toFixed(3)} s`;
    return figure;
  }));
  document.querySelector("tr.chosen")?.classList.remove("chosen");
  if (!event) return;
  rows[number].classList.add("chosen");
  const list = byId("event-list"), top = rows[number].offsetTop;
  if (top < list.scrollTop + 30 || top > list.scrollTop + list.clientHeight - 30) list.scrollTop = top - list.clientHeight / 2;
  seekVideo();
}

function chooseEvent(number) {
  const event = face.events[number];
  if (!event) return;
  showEvent(number);
  return zoomTo([event.onset_s - AROUND_EVENT_S, event.onset_s + event.duration_s + AROUND_EVENT_S]);
}

const video = document.querySelector("video");

function seekVideo() {
  const event = face?.events[chosen];
  if (!event || !video.readyState) return;
  const source = [...video.children].find((child) => child.src === video.currentSrc);
  // With a frame rate given by hand, the clip's own clock runs slower or faster than ours.
  const stretch = clip.retimed_s ? video.duration / clip.retimed_s : 1;
  video.pause();
  video.currentTime = source?.hasAttribute("data-overlay") ? event.peak_s - clip.range_s[0] : event.peak_s * stretch;
}

function videoIsReady() {
  video.hidden = !video.videoWidth;
  byId("no-video").hidden = !video.hidden;
  seekVideo();
}

async function chooseFace(subject) {
  const curves = await readCurves(subject, clip.columns);
  const events = stored("event", subject).sort((a, b) => a.onset_s - b.onset_s);
  face = {
    curves,
    events: events.map((event, number) => ({ ...event, number })),
    gaps: gaps(curves.time_s, [curves.yaw_deg], clip.range_s),
    eyeGaps: gaps(curves.time_s, [curves.lid_left, curves.lid_right], clip.range_s),
  };
  for (const summary of document.querySelectorAll("[data-summary]")) summary.hidden = summary.dataset.summary !== subject;
  for (const button of document.querySelectorAll("[data-face]")) button.ariaPressed = button.dataset.face === subject;
  listEvents();
  showEvent(0);
  await Promise.all([zoomTo(clip.range_s), drawBlinkCharts()]);
}

async function start() {
  await chooseFace(String(clip.main_subject));
  for (const button of document.querySelectorAll("[data-face]")) button.onclick = () => chooseFace(button.dataset.face);
  for (const id of TIME_CHARTS) {
    byId(id).on("plotly_relayout", (change) => Object.keys(change).some((key) => key.startsWith("xaxis.range")) && zoomTo(byId(id).layout.xaxis.range));
  }
  byId("lids").on("plotly_click", ({ points: [point] }) => {
    const under = face.events.findIndex((event) => event.onset_s <= point.x && point.x <= event.onset_s + event.duration_s);
    chooseEvent(point.customdata ?? under);
  });
  byId("whole").onclick = () => zoomTo(clip.range_s);
  byId("previous").onclick = () => chooseEvent(chosen - 1);
  byId("next").onclick = () => chooseEvent(chosen + 1);
  byId("video-file").onchange = ({ target }) => (video.src = URL.createObjectURL(target.files[0]));
  video.onloadedmetadata = videoIsReady;
  videoIsReady();
  document.body.dataset.ready = "";
}

start();
