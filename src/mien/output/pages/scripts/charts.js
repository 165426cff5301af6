// What the pages share: how every chart looks, on a screen and on paper.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const theme = {}; // asking for a style makes the browser lay the page out
const themeColour = (name) => (theme[name] ??= getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
// Plotly reads tags in a name.
const plainText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

const EYES = ["left", "right"];
const EYE_NAMES = { left: "Left eye", right: "Right eye" };
const PALETTE = ["#3d8f6b", "#7a4fb5", "#c2387a", "#8a6d1b", "#1593a5", "#5b6878"];
const CLOSURE_AXIS = { range: [-0.2, 1.2], tickvals: [0, 0.5, 1], ticktext: ["open 0", "0.5", "shut 1"] };
const MARGINS = { l: 60, r: 40, t: 30, b: 40 };
const PAPER_WIDTH_PX = 660; // inside the margins of A4, and of Letter
const PAPER_HEIGHT_PX = 250; // as `.chart` in style.css
const RING_IN_EYE_SPANS = 2.4; // around the whole head

const drawn = new Map(); // each chart's arguments, to draw it again at another width
const onScreen = new Map(); // what each chart shows, as text: Plotly is slow even when nothing has changed
let isPrinting = false;

// All three are shares of the picture's width, which is what a margin's percent means.
function placeRing(ring, x, y, eyeSpan) {
  Object.assign(ring.style, { left: `${100 * x}%`, marginTop: `${100 * y}%`, width: `${100 * RING_IN_EYE_SPANS * eyeSpan}%` });
}

function line(name, color, points, width = 1.5) {
  return { ...points, name, mode: "lines", line: { color, width, simplify: false }, yhoverformat: ".2f" };
}

// The left curve is wider, so that it shows behind the right one where they agree.
const eyeLine = (eye, points) => line(EYE_NAMES[eye], themeColour(eye), points, eye === "left" ? 3 : 1.5);

function drawChart(id, traces, { xaxis, yaxis, ...rest }, config = {}) {
  drawn.set(id, [traces, { xaxis, yaxis, ...rest }, config]);
  const axis = { gridcolor: themeColour("line"), zeroline: false };
  const layout = {
    width: isPrinting ? PAPER_WIDTH_PX : byId(id).clientWidth,
    height: isPrinting ? PAPER_HEIGHT_PX : byId(id).clientHeight,
    margin: MARGINS,
    font: { family: "system-ui, sans-serif", color: themeColour("ink") },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", uirevision: "kept" },
    xaxis: { ...axis, title: { text: "seconds", standoff: 4 }, ...xaxis },
    yaxis: { ...axis, fixedrange: true, ...yaxis },
    ...rest,
  };
  const content = JSON.stringify([traces, layout]);
  if (onScreen.get(id) === content) return Promise.resolve();
  onScreen.set(id, content);
  return Plotly.react(id, traces, layout, { displaylogo: false, modeBarButtons: [["toImage"]], ...config });
}

function redrawCharts(printing) {
  isPrinting = printing;
  for (const [id, rest] of drawn) drawChart(id, ...rest);
}

addEventListener("beforeprint", () => redrawCharts(true));
addEventListener("afterprint", () => redrawCharts(false));
addEventListener("resize", () => redrawCharts(isPrinting));
