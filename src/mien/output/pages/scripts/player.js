// Plays the clip or its overlay in step with the cursor. Another person's video must never appear.

const SAMPLE_BYTES = 65536; // as `Origin` in records.py
const LENGTH_SLACK_S = 0.1; // browsers and FFmpeg count a last frame and the sound differently
const INTO_FRAME_S = 0.001; // a time that is rounded down would show the frame before

const video = document.querySelector("video");
let playing = null; // "clip", "overlay", or "stills" from a review
let stillAt; // gives the address of the clip's picture at a time

// With a frame rate given by hand, the clip's own clock runs slower or faster than ours.
const timeScale = () => clip.facts?.time_scale ?? 1;
const toVideoTime = (time_s) => (playing === "overlay" ? time_s - clip.range_s[0] : time_s * timeScale());
const fromVideoTime = (time_s) => (playing === "overlay" ? time_s + clip.range_s[0] : time_s / timeScale());

// Gives whether the browser can play it. It stays out of sight until `show`.
function load(url) {
  playing = null;
  byId("screen").hidden = byId("play").hidden = true;
  return new Promise((resolve) => {
    video.onloadedmetadata = () => resolve(video.videoWidth > 0);
    video.onerror = () => resolve(false);
    video.src = url;
  });
}

function show(kind) {
  playing = kind;
  byId("screen").hidden = false;
  byId("offer").hidden = byId("no-video").hidden = byId("wrong-video").hidden = true;
  video.hidden = byId("play").hidden = kind === "stills";
  byId("still").hidden = kind !== "stills";
  video.classList.toggle("mirrored", clip.mirrored && kind === "clip");
  seekVideo();
}

function drawRing() {
  const { curves } = view.face;
  const row = nearestRow(curves.time_s, view.cursor_s);
  const isSeen = !view.face.gaps.some(([from_s, to_s]) => from_s < view.cursor_s && view.cursor_s < to_s);
  byId("ring").hidden = !(clip.facts && isSeen && curves.size_px[row] > 0);
  if (byId("ring").hidden) return;
  const { width_px, pixel_aspect } = clip.facts;
  const place_px = [curves.x_px[row] * pixel_aspect, curves.y_px[row], curves.size_px[row]];
  placeRing(byId("ring"), ...place_px.map((px) => px / width_px / pixel_aspect));
}

function seekVideo() {
  if (!playing || !view.face) return;
  video.pause();
  if (playing === "stills") byId("still").src = stillAt(view.cursor_s);
  else video.currentTime = toVideoTime(view.cursor_s) + INTO_FRAME_S;
  drawRing();
}

function followVideo() {
  if (video.paused) return;
  const time_s = fromVideoTime(video.currentTime);
  placeCursor(time_s);
  drawRing();
  if (time_s >= clip.range_s[1]) video.pause();
  requestAnimationFrame(followVideo);
}

async function contentOf(file) {
  const ends = [file.slice(0, SAMPLE_BYTES), file.slice(-SAMPLE_BYTES)];
  const parts = new Blob([`[${file.size}]`, ...ends, ...ends]); // it is both the first and the last file
  const digest = await crypto.subtle.digest("SHA-256", await parts.arrayBuffer());
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function playChosen(file) {
  const kinds = { [clip.footage.content]: "clip", [clip.footage.overlay?.content]: "overlay" };
  const kind = kinds[await contentOf(file)];
  if (kind && (await load(URL.createObjectURL(file)))) return show(kind);
  byId("wrong-video").hidden = false;
  byId("wrong-video").textContent = kind
    ? "This browser cannot play that clip. mien review shows its pictures."
    : "That is not the clip that this report was made from.";
}

function looksLikeTheClip() {
  const { length_s, width_px, height_px } = clip.facts ?? {};
  const isAsLong = Math.abs(video.duration - length_s * timeScale()) < LENGTH_SLACK_S;
  return isAsLong && (video.videoWidth === width_px || video.videoHeight === height_px);
}

// A page on disk may play a file but not read it, so the next person's could pass for the clip.
async function findVideo(urls) {
  const { overlay } = clip.footage;
  if (overlay && (await load(overlay.url)) && Math.abs(video.duration - overlay.length_s) < LENGTH_SLACK_S) return show("overlay");
  for (const url of urls) {
    if ((await load(url)) && looksLikeTheClip()) return (byId("offer").hidden = false);
  }
}

function connectPlayer() {
  byId("video-file").onchange = ({ target }) => target.files[0] && playChosen(target.files[0]);
  byId("accept").onclick = () => show("clip");
  byId("play").onclick = () => (video.paused ? video.play() : video.pause());
  video.onplay = video.onpause = () => {
    byId("play").textContent = video.paused ? "Play" : "Pause";
    followVideo();
  };
}
