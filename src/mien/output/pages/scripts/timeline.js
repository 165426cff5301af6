// The charts over time, the overview and the cursor. They all show `view`, and stay inside the clip.

const MARKS = {
  blink: { symbol: "circle", color: "#1d2733" },
  partial: { symbol: "circle-open", color: "#1d2733" },
  long: { symbol: "square", color: "#b3261e" },
  wink_left: { symbol: "diamond", color: themeColour("left") },
  wink_right: { symbol: "diamond", color: themeColour("right") },
};
const MARK_HEIGHT = 1.12;
const POSE = { pitch_deg: "Pitch (nose down)", yaw_deg: "Yaw (to their right)", roll_deg: "Roll (to their left)" };
const GAZE = {
  gaze_pitch_deg: "Gaze down",
  gaze_yaw_deg: "Gaze to their right",
  eye_pitch_deg: "Eyes down",
  eye_yaw_deg: "Eyes to their right",
};
const EPISODE_COLOURS = { smile: "#e0a800", yawn: "#b3261e", look_away: "#e0a800", nod: "#e0a800" };
const UNSEEN_COLOUR = "rgba(120,132,148,.22)";
const UNUSABLE_COLOUR = "rgba(179,38,30,.18)";
const SHORTEST_RANGE_S = 0.2; // about one blink
const PAN_SHARE = 0.25; // of the range, for each press of an arrow key

const widthOf = ([from_s, to_s]) => to_s - from_s;
const shareOf = (time_s, range) => (time_s - range[0]) / widthOf(range);

function shading(name, spans, colour) {
  return {
    name,
    x: spans.flatMap(([from_s, to_s]) => [from_s, from_s, to_s, to_s, null]),
    y: spans.flatMap(() => [-1, 2, 2, -1, null]),
    yaxis: "y2",
    mode: "lines",
    fill: "toself",
    hoverinfo: "skip",
    fillcolor: colour,
    line: { width: 1, color: colour },
  };
}

function eventMarks(kind) {
  const events = view.face.events.filter((event) => event.kind === kind && isCounted(event));
  return {
    name: clip.kind_names[kind],
    x: events.map((event) => event.peak_s),
    y: events.map(() => MARK_HEIGHT),
    mode: "markers",
    marker: { ...MARKS[kind], size: 9 },
    hovertemplate: "%{x:.2f} s",
  };
}

function episodeBars(kind) {
  const episodes = view.face.episodes.filter((episode) => episode.kind === kind);
  const x = episodes.flatMap(({ onset_s, duration_s }) => [onset_s, onset_s + duration_s, null]);
  const bars = line(clip.episode_names[kind], EPISODE_COLOURS[kind], { x, y: x.map(() => 0.98) }, 6);
  return { ...bars, yaxis: "y2", hoverinfo: "name" };
}

function drawTimeCharts() {
  const { face, event, range } = view;
  const curve = (name) => thinned(face.curves.time_s, face.curves[name], range);
  const lines = (names) => Object.entries(names).map(([name, label], n) => line(label, PALETTE[n], curve(name)));
  const draw = (id, traces, gaps, yaxis, shapes = []) => {
    const shaded = [shading("Not seen", gaps, UNSEEN_COLOUR), shading("Unusable", face.unusable, UNUSABLE_COLOUR)];
    const yaxis2 = { overlaying: "y", range: [0, 1], visible: false, fixedrange: true };
    const layout = { xaxis: { range: [...range] }, yaxis, yaxis2, shapes };
    return drawChart(id, [...traces, ...shaded], layout, { doubleClick: false, showTips: false });
  };
  const lids = EYES.map((eye) => eyeLine(eye, curve(`lid_${eye}`)));
  const highlight = event && {
    type: "rect",
    x0: event.onset_s,
    x1: event.onset_s + event.duration_s,
    yref: "paper",
    y0: 0,
    y1: 1,
    fillcolor: "#fff0b8",
    line: { width: 0 },
    layer: "below",
  };
  const sideLines = (side) => [
    line(`Smile, ${side}`, themeColour(side), curve(`smile_${side}_mm`), 2.5),
    line(`Brow, ${side}`, themeColour(side), curve(`brow_${side}_mm`), 1),
  ];
  const degrees = { ticksuffix: "°" };
  return Promise.all([
    draw("lids", [...lids, ...Object.keys(MARKS).map(eventMarks)], face.eyeGaps, CLOSURE_AXIS, event ? [highlight] : []),
    draw("gaze", [...lines(GAZE), episodeBars("look_away")], face.eyeGaps, degrees),
    draw("pose", [...lines(POSE), episodeBars("nod")], face.gaps, degrees),
    draw("actions", [...lines(clip.action_names), episodeBars("smile"), episodeBars("yawn")], face.gaps, {}),
    draw("sides", EYES.flatMap(sideLines), face.gaps, { ticksuffix: " mm" }),
  ]);
}

function drawOverview() {
  const { curves } = view.face;
  const paths = EYES.map((eye) => {
    const { x, y } = thinned(curves.time_s, curves[`lid_${eye}`], clip.range_s);
    const point = (n) => `${(y[n - 1] ?? null) === null ? "M" : "L"}${shareOf(x[n], clip.range_s)} ${0.9 - 0.8 * y[n]}`;
    return y.map((lid, n) => (lid === null ? "" : point(n))).join("");
  });
  document.querySelector("#overview path").setAttribute("d", paths.join(""));
}

function drawCursor() {
  const share = shareOf(view.cursor_s, view.range);
  for (const cursor of all(".timed .cursor")) {
    cursor.hidden = share < 0 || share > 1;
    cursor.style.left = `calc(${MARGINS.l}px + ${share} * (100% - ${MARGINS.l + MARGINS.r}px))`;
  }
  document.querySelector("#overview .cursor").style.left = `${100 * shareOf(view.cursor_s, clip.range_s)}%`;
  byId("moment").textContent = `${view.cursor_s.toFixed(3)} s`;
}

function zoomTo(wanted) {
  const width_s = clamp(widthOf(wanted), SHORTEST_RANGE_S, widthOf(clip.range_s));
  const from_s = clamp((wanted[0] + wanted[1] - width_s) / 2, clip.range_s[0], clip.range_s[1] - width_s);
  view.range = [from_s, from_s + width_s];
  byId("window").style.left = `${100 * shareOf(from_s, clip.range_s)}%`;
  byId("window").style.width = `${(100 * width_s) / widthOf(clip.range_s)}%`;
  drawCursor();
  return drawTimeCharts();
}

const centreOn = (time_s, width_s = widthOf(view.range)) => zoomTo([time_s - width_s / 2, time_s + width_s / 2]);
const pan = (direction) => zoomTo(view.range.map((time_s) => time_s + direction * PAN_SHARE * widthOf(view.range)));
const zoomBy = (factor) => centreOn(view.cursor_s, factor * widthOf(view.range));

// The charts follow a cursor that leaves them.
function placeCursor(time_s) {
  view.cursor_s = clamp(time_s, ...clip.range_s);
  if (view.cursor_s < view.range[0] || view.cursor_s > view.range[1]) centreOn(view.cursor_s);
  drawCursor();
}

function stepFrame(direction) {
  const times = view.face.curves.time_s;
  let row = nearestRow(times, view.cursor_s);
  for (const from_s = times[row]; times[row] === from_s; ) row += direction; // a gap repeats a time
  if (row in times) showMoment(times[row]);
}

function timeUnder({ clientX }, element, range, left = 0, right = 0) {
  const box = element.getBoundingClientRect();
  return range[0] + widthOf(range) * clamp((clientX - box.left - left) / (box.width - left - right), 0, 1);
}

function connectTimeline() {
  for (const chart of all(".timed .chart")) {
    chart.on("plotly_relayout", (change) => {
      onScreen.delete(chart.id);
      if (Object.keys(change).some((key) => key.startsWith("xaxis.range"))) zoomTo(chart.layout.xaxis.range);
    });
    chart.addEventListener("click", (click) => {
      if (click.target.closest(".nsewdrag")) showMoment(timeUnder(click, chart, view.range, MARGINS.l, MARGINS.r));
    });
  }
  const overview = byId("overview");
  overview.onpointerdown = overview.onpointermove = (pointer) => {
    if (!pointer.buttons) return;
    overview.setPointerCapture(pointer.pointerId);
    const time_s = timeUnder(pointer, overview, clip.range_s);
    centreOn(time_s);
    showMoment(time_s);
  };
  byId("whole").onclick = () => zoomTo(clip.range_s);
  byId("zoom-in").onclick = () => zoomBy(1 / 2);
  byId("zoom-out").onclick = () => zoomBy(2);
}
