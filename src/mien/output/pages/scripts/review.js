// Sends each correction to `mien review`, which saves it at once, and then shows the new figures.

const IN_VIEW_S = 0.25; // an event can be added this near a frame with the face

let sending = Promise.resolve(); // corrections go one at a time, in their order
let asked = 0; // only the figures after the latest one are shown
let unusableFrom_s = null;

function tell(text, isFault = false) {
  byId("saved").textContent = text;
  byId("saved").classList.toggle("warning", isFault);
}

async function ask(query, options) {
  const reply = await fetch(query, options).catch(() => {
    throw new Error("mien review has stopped");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.text();
}

// A correction names a face by where it is on the nearest frame that has it.
function placeOf({ time_s: times, track, x_px, y_px }, time_s) {
  const row = nearestRow(times, time_s, (row) => !Number.isNaN(track[row]));
  return { time_s: +times[row].toFixed(6), x_px: x_px[row], y_px: y_px[row] };
}

// The curves come only if a subject has other rows than before.
async function showCorrected(changes) {
  const page = new DOMParser().parseFromString(changes.curves + changes.ending, "text/html");
  const isRegrouped = changes.grouping !== grouping;
  const data = `script[type="application/json"]:not([data-strip]${isRegrouped ? "" : ", [data-curves]"})`;
  for (const block of all(data)) block.remove();
  document.body.append(...page.querySelectorAll(data));
  if (isRegrouped) measured = null;
  grouping = changes.grouping;
  const parts = page.querySelectorAll("[data-part]");
  all("[data-part]").forEach((part, n) => part.replaceWith(parts[n]));
  clip = JSON.parse(byId("clip").text);
  byId("curves").hidden = clip.main_subject === null;
  if (clip.main_subject === null) return;
  if (!view.face) return location.reload();
  if (!(view.face.subject in clip.stays_s)) return chooseFace(clip.main_subject);
  await showFace(await readFace(view.face.subject));
  showEvent(eventAt(view.cursor_s));
  await drawTimeCharts();
}

async function send(what, correction = null) {
  const turn = ++asked;
  const saving = sending.then(() => ask(`?ask=${what}`, { method: "POST", body: JSON.stringify(correction) }));
  sending = saving.catch(() => {});
  tell("Saving…");
  try {
    const count = await saving.catch((error) => {
      throw new Error(`Not saved: ${error.message}`);
    });
    if (turn !== asked) return;
    tell("Saved. Working out the figures…");
    const changes = JSON.parse(await ask(`?ask=changes&grouping=${grouping}`));
    if (turn !== asked) return;
    await showCorrected(changes);
    if (turn !== asked) return;
    tell("Saved. Writing the files…");
    await ask("?ask=files", { method: "POST" });
    if (turn !== asked) return;
    tell(`Saved. Corrections: ${count}`);
  } catch (error) {
    tell(error.message, true);
  }
}

const correct = (action, time_s, details = {}) => send("correct", { action, at: placeOf(view.face.curves, time_s), ...details });

// A kind of `null` rejects. The list moves on at once, so that keys can follow each other fast.
async function judge(kind) {
  const { event, cursor_s } = view;
  if (!event && !kind) return tell("There is no event here", true);
  if (!event && Math.abs(placeOf(view.face.curves, cursor_s).time_s - cursor_s) > IN_VIEW_S) {
    return tell("This face is not in view here", true);
  }
  if (kind) correct("mark", event?.peak_s ?? cursor_s, { kind });
  else correct("reject", event.peak_s);
  if (!event) return;
  event.verdict = !kind ? "rejected" : kind === event.kind ? "confirmed" : "changed";
  event.kind = kind ?? event.kind;
  await null; // the correction leaves first, and the server works while the charts are drawn
  listEvents();
  showEvent(event);
  stepEvent(1);
}

function markUnusable(from_s) {
  if (unusableFrom_s !== null && from_s !== null) {
    correct("unusable", unusableFrom_s, { span_s: [unusableFrom_s, view.cursor_s] });
    view.face.unusable.push([unusableFrom_s, view.cursor_s]); // the figures of a long clip take a second
    drawTimeCharts();
    from_s = null;
  }
  unusableFrom_s = from_s;
  byId("unusable").textContent = from_s === null ? "Unusable from here" : `Unusable from ${from_s.toFixed(2)} s to here`;
}

// Two faces that are in view together are two people.
function offerJoins() {
  const own = clip.stays_s[view.face.subject];
  const isApart = ([from_s, to_s]) => own.every(([first_s, last_s]) => to_s < first_s || last_s < from_s);
  const others = all("[data-face]").filter((button) => clip.stays_s[button.dataset.face].every(isApart));
  const options = others.map((button) => new Option(button.textContent, button.dataset.face));
  byId("join").replaceChildren(new Option("The same person as…", ""), ...options);
  byId("join").hidden = !others.length;
}

async function join({ target }) {
  const curves = await readCurves(target.value, clip.columns);
  target.blur();
  correct("join", view.cursor_s, { other: placeOf(curves, curves.time_s[0]) });
}

function connectTools() {
  Object.assign(keys, {
    c: () => judge(view.event?.kind),
    x: () => judge(null),
    u: () => markUnusable(view.cursor_s),
    Escape: () => markUnusable(null),
    z: () => send("undo"),
  });
  Object.entries(clip.kind_names).forEach(([kind, name], n) => {
    keys[n + 1] = () => judge(kind);
    const button = byId("kinds").appendChild(document.createElement("button"));
    button.textContent = name;
    button.dataset.key = n + 1;
    button.title = "Gives the event this kind, or adds one at the cursor";
  });
  for (const button of all("[data-key]")) button.onclick = keys[button.dataset.key];
  byId("naming").onsubmit = (submit) => {
    submit.preventDefault();
    correct("name", view.cursor_s, { name: submit.target.person.value });
    submit.target.reset();
    document.activeElement.blur();
  };
  byId("split").onclick = () => correct("split", view.cursor_s);
  byId("join").onchange = join;
  document.addEventListener("faceshown", offerJoins);
}

async function startReview() {
  fetchStrip = async ({ track, onset_s, duration_s }) =>
    JSON.parse(await ask(`?${new URLSearchParams({ ask: "strip", track, onset_s, duration_s })}`));
  byId("doubtful-first").checked = true;
  await started;
  connectTools();
  if (view.face) {
    offerJoins();
    stillAt = (time_s) => `?ask=still&time_s=${time_s}`;
    if (!playing && HAS_CLIP) show((await load("?ask=video")) ? "clip" : "stills");
    byId("eyelids").scrollIntoView();
  }
  document.body.dataset.reviewing = "";
}

startReview();
