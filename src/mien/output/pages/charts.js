// How every chart looks.

const byId = (id) => document.getElementById(id);
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const EYES = ["left", "right"];
const EYE_NAMES = { left: "Left eye", right: "Right eye" };
const CLOSURE_AXIS = {
  range: [-0.2, 1.2],
  tickvals: [0, 0.5, 1],
  ticktext: ["open 0", "0.5", "shut 1"],
};

function line(name, color, points, width = 1.5) {
  return { ...points, name, mode: "lines", line: { color, width, simplify: false }, yhoverformat: ".2f" };
}

// The left curve is wider, so that it shows behind the right one where they agree.
const eyeLine = (eye, points) => line(EYE_NAMES[eye], themeColour(eye), points, eye === "left" ? 3 : 1.5);

function drawChart(id, traces, { xaxis, yaxis, ...rest }, config = {}) {
  const axis = { gridcolor: themeColour("line"), zeroline: false };
  const layout = {
    margin: { l: 60, r: 50, t: 30, b: 40 },
    font: { family: "system-ui, sans-serif", color: themeColour("ink") },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...axis, title: { text: "seconds", standoff: 4 }, ...xaxis },
    yaxis: { ...axis, fixedrange: true, ...yaxis },
    ...rest,
  };
  const modeBarButtons = [["toImage"]];
  return Plotly.react(id, traces, layout, { responsive: true, displaylogo: false, modeBarButtons, ...config });
}
