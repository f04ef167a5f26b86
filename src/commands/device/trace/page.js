"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
const tip = document.querySelector("output");
const rows = [...document.querySelectorAll("tr[data-place]")];
const style = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const [INK, FAINT, DIVERGED, WAITING] = ["ink", "faint", "diverged", "waiting"].map(style);

const LEFT = 56, TOP = 22, GAP = 8;
const lanes = data.block[0] * data.block[1] * data.block[2];
const laneHeight = Math.max(2, Math.min(14, Math.floor(480 / lanes)));
const warpTop = warp => TOP + warp * (32 * laneHeight + GAP);
const height = warpTop(Math.ceil(lanes / 32) - 1) + ((lanes - 1) % 32 + 1) * laneHeight;
let view = [0, data.duration], pointed = null, dragStart = null;

// The golden angle keeps neighbouring lines far apart in hue.
const colours = rows.map((_, place) => `oklch(${place % 2 ? 0.7 : 0.58} 0.15 ${250 + place * 137.5})`);
rows.forEach((row, place) => row.style.setProperty("--colour", colours[place]));

// Between spans, and after the last, a warp's lanes only wait.
const warps = data.warps.map(spans => spans.flatMap(([start, end, place, active, diverged, waiting], index) => {
  const before = index ? spans[index - 1][5] : 0, next = spans[index + 1]?.[0] ?? data.duration;
  const run = { start, end, place, active, diverged, waiting: before & ~active & ~diverged };
  return next > end ? [run, { start: end, end: next, active: 0, diverged: 0, waiting }] : [run];
}));

let width = 0;
const toX = time => LEFT + (time - view[0]) / (view[1] - view[0]) * (width - LEFT);
const toTime = x => view[0] + (Math.max(x, LEFT) - LEFT) / (width - LEFT) * (view[1] - view[0]);

function fillLanes(mask, left, right, top, colour) {
  pen.fillStyle = colour;
  for (let lane = 0; mask && lane < 32; lane++) {
    const first = lane;
    while (lane < 32 && mask >>> lane & 1) lane++;
    if (lane > first) pen.fillRect(left, top + first * laneHeight, right - left, (lane - first) * laneHeight);
  }
}

function drawWarp(spans, warp) {
  const top = warpTop(warp), snap = x => Math.round(x * devicePixelRatio) / devicePixelRatio;
  pen.fillStyle = FAINT;
  pen.fillText(`warp ${warp}`, 0, top + 12);
  for (const span of spans) {
    const left = snap(toX(Math.max(span.start, view[0]))), right = snap(toX(Math.min(span.end, view[1])));
    if (right <= left) continue;
    fillLanes(span.diverged, left, right, top, DIVERGED);
    fillLanes(span.waiting, left, right, top, WAITING);
    pen.globalAlpha = pointed === null || pointed === span.place ? 1 : 0.15;
    fillLanes(span.active, left, right, top, colours[span.place]);
    pen.globalAlpha = 1;
  }
}

function drawAxis() {
  const rough = Math.max(1, (view[1] - view[0]) * 90 / width), unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find(factor => factor * unit >= rough);
  pen.fillStyle = FAINT;
  for (let time = Math.ceil(view[0] / step) * step; toX(time) < width - 40; time += step) {
    pen.fillRect(Math.round(toX(time)), TOP - 16, 1, 12);
    pen.fillText(time, toX(time) + 4, TOP - 6);
  }
  pen.fillStyle = INK;
  const barriers = data.barriers.filter(time => time >= view[0] && time <= view[1]);
  // Barriers that come every few pixels would hide the lanes, so they shrink to ticks.
  const length = barriers.length * 12 > width ? 4 : height;
  barriers.forEach(time => pen.fillRect(Math.round(toX(time)) - 1, TOP - 4, 2, length));
}

function draw() {
  width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  warps.forEach(drawWarp);
  if (data.duration) drawAxis();
}

function describe(x, y) {
  const warp = Math.floor((y - TOP) / (warpTop(1) - TOP)), lane = Math.floor((y - warpTop(warp)) / laneHeight);
  const time = Math.floor(toTime(x)), thread = 32 * warp + lane, [across, down] = data.block;
  const span = warps[warp]?.find(span => span.start <= time && time < span.end);
  if (x < LEFT || !warps[warp] || lane > 31 || thread >= lanes) return {};
  const has = mask => mask >>> lane & 1, line = rows[span?.place]?.dataset.name;
  const state = !span ? "exited" : has(span.active) ? `active at ${line}`
    : has(span.diverged) ? `diverged, while others run ${line}` : has(span.waiting) ? "waiting" : "exited";
  const index = [thread % across, Math.floor(thread / across) % down, Math.floor(thread / across / down)];
  return { text: `thread (${index}): warp ${warp}, lane ${lane}\ntime ${time}: ${state}`, place: span?.place };
}

function point({ text, place }, event) {
  rows.forEach((row, index) => row.classList.toggle("pointed", index === place));
  [tip.hidden, tip.textContent] = [!text, text];
  [tip.style.left, tip.style.top] = [`${event.clientX + 14}px`, `${event.clientY + 14}px`];
}

canvas.onpointermove = event => point(describe(event.offsetX, event.offsetY), event);
canvas.onpointerleave = event => point({}, event);
canvas.onpointerdown = event => { dragStart = event.offsetX; };
canvas.onpointerup = event => {
  if (dragStart !== null && Math.abs(event.offsetX - dragStart) > 4) {
    const [from, to] = [toTime(dragStart), toTime(event.offsetX)].sort((a, b) => a - b);
    view = [Math.floor(from), Math.floor(to) + 1];
    draw();
  }
  dragStart = null;
};
canvas.ondblclick = () => { view = [0, data.duration]; draw(); };
rows.forEach((row, place) => {
  row.onpointerenter = event => { pointed = place; point({ place }, event); draw(); };
  row.onpointerleave = event => { pointed = null; point({}, event); draw(); };
});
onresize = draw;
draw();
