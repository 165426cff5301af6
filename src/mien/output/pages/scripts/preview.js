// Shows each live picture with what is sent, and nothing at all once the pictures stop.

const PAUSE_MS = 50; // the page must leave the processor to the game
const RESULT_MS = 4000; // long enough to read
const HEAD_DIRECTIONS = [["right", "left"], ["up", "down"], ["tilted left", "tilted right"]];
const EYE_DIRECTIONS = [["right", "left"], ["down", "up"]];
const NOTHING = { faces: [], lids: [], charted: null, shapes: {}, time_s: SHOWN_S };

let samples = [];
let charted = null;
let resultTimer;

const post = (path, body) => fetch(path, { method: "POST", body: JSON.stringify(body) });

function inWords(angles_deg, directions) {
  if (!angles_deg || angles_deg.includes(null)) return "not seen";
  return angles_deg.map((angle, n) => `${Math.round(Math.abs(angle))}° ${directions[n][+(angle < -0.5)]}`).join(", ");
}

// Keeps a child for each key, since a button that is replaced while it is pressed gets no click.
function childrenFor(parent, keys, make) {
  const children = [...parent.children];
  for (const child of children) if (!keys.includes(child.dataset.key)) child.remove();
  return keys.map((key) => {
    const child = children.find((child) => child.dataset.key === key) ?? parent.appendChild(make(key));
    child.dataset.key = key;
    return child;
  });
}

function makeRing(subject) {
  const button = document.createElement("button");
  button.append(document.createElement("span"));
  button.onclick = () => post("choose", +subject);
  return button;
}

function makeMeter(name) {
  const label = document.createElement("label");
  label.append(name, document.createElement("meter"));
  return label;
}

function showFaces(faces) {
  const rings = childrenFor(byId("faces"), faces.map((face) => String(face.subject)), makeRing);
  faces.forEach(({ name, place, is_sent }, n) => {
    rings[n].firstChild.textContent = name;
    rings[n].ariaPressed = is_sent;
    placeRing(rings[n], ...place);
  });
}

function showLids({ lids, time_s, charted: subject }) {
  const earlier = subject === charted ? samples : [];
  charted = subject;
  samples = [...earlier, ...lids].filter(([sample_s]) => sample_s > time_s - SHOWN_S);
  const x = samples.map(([sample_s]) => sample_s);
  const traces = EYES.map((eye, n) => eyeLine(eye, { x, y: samples.map((sample) => sample[1 + n]) }));
  drawChart("lids", traces, { xaxis: { range: [time_s - SHOWN_S, time_s] }, yaxis: CLOSURE_AXIS }, { staticPlot: true });
}

function show(state) {
  const { jpeg, faces, shapes, silence } = state;
  byId("state").textContent = silence ?? "live";
  byId("who").textContent = silence ? "No picture" : (faces.find((face) => face.is_sent)?.name ?? "No face");
  byId("overlay").hidden = byId("recentre").disabled = !jpeg;
  byId("overlay").src = `data:image/jpeg;base64,${jpeg ?? ""}`;
  byId("angles").textContent = inWords(state.angles_deg, HEAD_DIRECTIONS);
  byId("eyes").textContent = inWords(state.eyes_deg, EYE_DIRECTIONS);
  for (const label of childrenFor(byId("shapes"), Object.keys(shapes), makeMeter)) label.lastChild.value = shapes[label.dataset.key];
  showFaces(faces);
  showLids(state);
}

async function poll() {
  let state = {};
  if (!document.hidden) {
    state = await fetch(`state?after=${samples.at(-1)?.[0] ?? -1}`)
      .then((reply) => reply.json())
      .catch(() => ({ silence: "mien has stopped", has_ended: true }));
    show({ ...NOTHING, ...state });
  }
  if (!state.has_ended) setTimeout(poll, PAUSE_MS);
}

byId("recentre").onclick = async () => {
  const worked = await (await post("recentre", null)).json();
  byId("recentred").textContent = worked ? "This pose and expression are now the rest." : "Nothing changed: no face is in view.";
  clearTimeout(resultTimer);
  resultTimer = setTimeout(() => (byId("recentred").textContent = ""), RESULT_MS);
};
poll();
