// Calls over time, as stacked bars.

import { OUTCOMES, byId, clock, count, describe, el, fill, number, press, sum, titled } from './dom.js';

const BARS = 60;

let width = 5000;
let overview;

byId('range').onclick = ({ target }) => {
  if (!target.value) return;
  width = Number(target.value);
  press(byId('range'), target.value);
  draw(overview);
};

export function draw(latest) {
  overview = latest;
  const first = (Math.floor(overview.now / width) - BARS + 1) * width;
  const bars = Array.from({ length: BARS }, () => ({}));
  const totals = {};
  for (const { start, counts } of overview.timeline.filter(step => step.start >= first)) {
    for (const tally of [bars[Math.floor((start - first) / width)], totals]) {
      for (const [outcome, n] of Object.entries(counts)) tally[outcome] = (tally[outcome] ?? 0) + n;
    }
  }
  const peak = Math.max(...bars.map(sum));
  fill(byId('totals'), Object.entries(OUTCOMES).map(([outcome, name]) =>
    el('div', el(`dt.key.${outcome}`, name), el('dd', number(totals[outcome] ?? 0)))));
  fill(byId('bars'), bars.map((counts, i) => bar(counts, first + i * width, peak)));
  byId('bars').ariaLabel = `Calls since ${clock(first)}: ${describe(totals)}`;
  fill(byId('axis'),
    el('span', clock(first)),
    el('span', peak ? `peak: ${count(peak, 'call')} in ${width / 1000} s` : 'no calls in this time'),
    el('span', clock(overview.now)));
}

function bar(counts, start, peak) {
  // Before the gateway started, nothing is known: that is not the same as no calls.
  if (start + width <= overview.started) return titled(el('div.before'), 'Before this gateway started');
  // Denials lie on the baseline, where a few can be seen and compared.
  const parts = ['denied', 'would_deny', 'failed', 'allowed'].filter(outcome => counts[outcome]).map(outcome => {
    const part = el(`i.${outcome}`);
    part.style.height = `${100 * counts[outcome] / peak}%`;
    return part;
  });
  return titled(el('div', parts), `${clock(start)}: ${describe(counts)}`);
}
