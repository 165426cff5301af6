// Draws the visits' average blinks over each other, and each figure's spread side by side.

const { columns, visits, spreads } = JSON.parse(byId("comparison").text);

function drawAverages(eye, curves) {
  const traces = visits.map(({ name, blinks }, n) => {
    const mean = averageBlink(curves[n].time_s, curves[n][`lid_${eye}`], blinks);
    return line(plainText(`${n + 1}. ${name}`), PALETTE[n % PALETTE.length], mean, 2);
  });
  return drawChart(`average-${eye}`, traces, { xaxis: AVERAGE_AXIS, yaxis: CLOSURE_AXIS });
}

function drawSpread({ field, unit, scale }) {
  const traces = EYES.map((eye) => ({
    name: EYE_NAMES[eye],
    type: "box",
    x: visits.flatMap((visit, n) => visit[eye][field].values.map(() => n + 1)),
    y: visits.flatMap((visit) => visit[eye][field].values.map((value) => scale * value)),
    offsetgroup: eye,
    boxpoints: "all",
    pointpos: 0,
    marker: { color: themeColour(eye), size: 4 },
  }));
  const xaxis = { title: { text: "visit" }, dtick: 1, range: [0.5, visits.length + 0.5], fixedrange: true };
  return drawChart(field, traces, { boxmode: "group", xaxis, yaxis: { ticksuffix: unit, rangemode: "tozero" } });
}

async function start() {
  const curves = await Promise.all(visits.map((_, n) => readCurves(n, columns)));
  await Promise.all([...EYES.map((eye) => drawAverages(eye, curves)), ...spreads.map(drawSpread)]);
  document.body.dataset.ready = "";
}

start();
