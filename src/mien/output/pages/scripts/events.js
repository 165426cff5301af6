// The list of events, and the chosen one's pictures.

const AROUND_EVENT_S = 1;
const STRIP_MARGIN_S = 0.2; // as far as a strip's pictures may lie from its event
const NEAR_SHARE = 0.008; // of the range: a click on a mark need not hit the brief event below it

const strips = new Map(); // by track, as they are needed
let fetchStrip; // a review can take an event's pictures from the clip

const isCounted = (event) => event.verdict !== "rejected";
const isBlink = (event) => isCounted(event) && ["blink", "partial"].includes(event.kind);
const isDoubtful = (event) => !event.verdict && event.quality !== null && event.quality < clip.doubtful_quality;

// A verdict moves no event in the list, so that stepping through it keeps its place.
function listedEvents() {
  const byQuality = (a, b) => (a.quality ?? 1) - (b.quality ?? 1);
  return byId("doubtful-first").checked ? view.face.events.toSorted(byQuality) : view.face.events;
}

function eventAt(time_s, slack_s = NEAR_SHARE * widthOf(view.range)) {
  const away_s = (event) => Math.abs(event.peak_s - time_s);
  const covers = ({ onset_s, duration_s }) => onset_s - slack_s <= time_s && time_s <= onset_s + duration_s + slack_s;
  return view.face.events.filter(covers).sort((a, b) => away_s(a) - away_s(b))[0];
}

const kindOf = (event) => clip.kind_names[event.kind] + (event.verdict ? `, ${event.verdict}` : "");

function listEvents() {
  const body = byId("events").tBodies[0];
  body.replaceChildren();
  for (const event of listedEvents()) {
    const row = body.insertRow();
    const peak = (eye) => (event[eye] ? `${event[eye].peak.toFixed(2)}${event[eye].complete ? " ✓" : ""}` : "not seen");
    const start = [`${event.onset_s.toFixed(2)} s`, kindOf(event), `${Math.round(1000 * event.duration_s)} ms`];
    for (const text of [...start, ...EYES.map(peak), event.quality?.toFixed(2) ?? "–"]) row.insertCell().textContent = text;
    row.cells[1].className = "text";
    row.cells[2].className = "wide";
    row.classList.toggle("rejected", !isCounted(event));
    row.classList.toggle("doubtful", isDoubtful(event));
    row.onclick = () => chooseEvent(event);
  }
}

async function stripOf(event) {
  const isAround = (strip) => strip.length && strip[0].time_s <= event.peak_s && event.peak_s <= strip.at(-1).time_s;
  if (!strips.has(event.track)) strips.set(event.track, stored("strip", event.track).map((block) => block.strip));
  const own = strips.get(event.track);
  if (fetchStrip && !own.some(isAround)) {
    byId("strip").replaceChildren();
    own.push(await fetchStrip(event).catch(() => []));
  }
  return own.findLast(isAround) ?? [];
}

async function showStrip(event) {
  const isNear = ({ time_s }) => Math.abs(time_s - event.onset_s - event.duration_s / 2) <= event.duration_s / 2 + STRIP_MARGIN_S;
  const strip = event ? await stripOf(event) : [];
  if (event !== view.event) return;
  const figures = strip.filter(isNear).map(({ time_s, jpeg }) => {
    const figure = byId("eye-picture").content.cloneNode(true);
    figure.querySelector("img").src = `data:image/jpeg;base64,${jpeg}`;
    figure.querySelector("figcaption").textContent = `${time_s.toFixed(3)} s`;
    return figure;
  });
  byId("strip").replaceChildren(...figures);
}

function showEvent(event) {
  view.event = event;
  const listed = listedEvents();
  const place = listed.indexOf(event);
  const without = listed.length ? "No event here" : "No events";
  byId("event-title").textContent = event ? `${kindOf(event)} at ${event.onset_s.toFixed(2)} s (${place + 1} of ${listed.length})` : without;
  showStrip(event);
  document.querySelector("tr.chosen")?.classList.remove("chosen");
  const row = byId("events").tBodies[0].rows[place];
  row?.classList.add("chosen");
  if (row) byId("event-list").scrollTop = row.offsetTop - byId("event-list").clientHeight / 2;
}

function chooseEvent(event) {
  if (!event) return;
  showEvent(event);
  view.cursor_s = event.peak_s;
  seekVideo();
  return zoomTo([event.onset_s - AROUND_EVENT_S, event.onset_s + event.duration_s + AROUND_EVENT_S]);
}

function stepEvent(direction) {
  const listed = listedEvents();
  if (view.event) return chooseEvent(listed[listed.indexOf(view.event) + direction]);
  const beyond = view.face.events.filter((event) => direction * (event.peak_s - view.cursor_s) > 0);
  return chooseEvent(beyond.at(direction > 0 ? 0 : -1));
}

function connectEvents() {
  byId("previous").onclick = () => stepEvent(-1);
  byId("next").onclick = () => stepEvent(1);
  byId("doubtful-first").onchange = () => {
    listEvents();
    chooseEvent(listedEvents()[0]);
  };
}
