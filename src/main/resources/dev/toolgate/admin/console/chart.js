// Calls over time, as stacked bars.

import { OUTCOMES, byId, clock, count, describe, el, fill, number, press, sum, titled } from './dom.js';
import { change, current } from './route.js';

const BARS = 60;
const WIDTHS = { '5m': 5000, '1h': 60000 };

byId('range').onclick = ({ target }) => target.value && change({ span: target.value });

export function draw(overview) {
  const span = current().query.span === '1h' ? '1h' : '5m';
  const width = WIDTHS[span];
  press(byId('range'), span);
  const first = (Math.floor(overview.now / width) - BARS + 1) * width;
  const bars = Array.from({ length: BARS }, () => ({ calls: 0, counts: {} }));
  const totals = {};
  for (const { start, calls, counts } of overview.timeline.filter(step => step.start >= first)) {
    const own = bars[Math.floor((start - first) / width)];
    own.calls += calls;
    for (const tally of [own.counts, totals]) {
      for (const [outcome, n] of Object.entries(counts)) tally[outcome] = (tally[outcome] ?? 0) + n;
    }
  }
  const peak = Math.max(...bars.map(({ calls }) => calls));
  fill(byId('totals'), Object.entries(OUTCOMES).map(([outcome, name]) =>
    el('div', el(`dt.key.${outcome}`, name), el('dd', number(totals[outcome] ?? 0)))));
  fill(byId('bars'), bars.map((own, i) => bar(own, first + i * width, width, peak, overview)));
  byId('bars').ariaLabel = `Calls since ${clock(first)}: ${describe(totals)}`;
  fill(byId('axis'),
    el('span', clock(first)),
    el('span', peak ? `peak: ${count(peak, 'call')} in ${width / 1000} s` : 'no calls in this time'),
    el('span', clock(overview.now)));
}

function bar({ calls, counts }, start, width, peak, overview) {
  // Before the gateway started, nothing is known: that is not the same as no calls.
  if (start + width <= overview.started) return titled(el('div.before'), 'Before this gateway started');
  // Denials lie on the baseline, where a few can be seen and compared.
  const parts = ['denied', 'would_deny', 'failed', 'allowed'].filter(outcome => counts[outcome]).map(outcome => {
    const part = el(`i.${outcome}`);
    // A call that would be denied and then fails has two outcomes, but adds to the height once.
    part.style.height = `${100 * (calls / peak) * (counts[outcome] / sum(counts))}%`;
    return part;
  });
  return titled(el('div', parts), `${clock(start)}: ${describe(counts)}`);
}
