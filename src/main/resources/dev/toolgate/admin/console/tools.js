// The grid of workloads by tools.

import { get } from './api.js';
import { OUTCOMES, byId, count, describe, el, fill, link, sum, titled } from './dom.js';
import { encode } from './route.js';

const MAX_COLUMNS = 40;
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

let grid;

byId('tool-search').oninput = () => grid && show();
fill(byId('legend'), Object.entries(OUTCOMES).map(([outcome, name]) => el(`span.key.${outcome}`, name)));

export async function load() {
  const answer = await get('tools');
  return () => {
    grid = answer;
    show();
  };
}

function show() {
  const word = byId('tool-search').value.trim().toLowerCase();
  const calls = new Map();
  for (const { tool, counts } of grid.rows.flatMap(row => row.cells)) {
    if (tool.toLowerCase().includes(word)) calls.set(tool, (calls.get(tool) ?? 0) + sum(counts));
  }
  // The busiest get a column, in an order that does not change as the counts do.
  const tools = [...calls.keys()].sort((a, b) => calls.get(b) - calls.get(a)).slice(0, MAX_COLUMNS).sort();
  const overflows = grid.rows.some(row => sum(row.others) > 0);
  fill(byId('grid'), tools.length > 0 ? table(tools, overflows) : el('p.empty', word
    ? 'No tool has that in its name.'
    : 'No tool calls yet. The gateway reads a tool’s name only where a tool policy or a guard covers the call.'));
  fill(byId('grid-extent'),
    tools.length > 0 && 'Calls since this gateway started. A cell opens its decisions. ',
    calls.size > tools.length && `These are the ${tools.length} busiest of ${count(calls.size, 'tool')}; filter to see others. `,
    overflows && `“Other tools” are those after a workload’s first ${grid.maxTools}. `,
    grid.forgotten > 0 && `To make room, the counts of ${count(grid.forgotten, 'workload')} were dropped.`);
}

function table(tools, overflows) {
  const head = (scope, ...content) => Object.assign(el('th', content), { scope });
  return el('table',
    el('thead', el('tr',
      head('col', 'Workload'),
      tools.map(tool => head('col', titled(link(`#decisions${encode({ tool })}`, 'name', el('code', tool)), tool))),
      overflows && head('col', 'Other tools'))),
    el('tbody', grid.rows.map(({ workload, cells, others }) => el('tr',
      head('row', titled(link(`#decisions${encode({ workload })}`, 'name', workload), workload)),
      tools.map(tool => cell(cells.find(one => one.tool === tool)?.counts ?? {}, { workload, tool })),
      overflows && cell(others, { workload })))));
}

function cell(counts, filter) {
  if (sum(counts) === 0) return el('td');
  const marks = link(`#decisions${encode(filter)}`, 'cell', Object.keys(OUTCOMES).filter(outcome => counts[outcome])
    .map(outcome => el(`span.badge.${outcome}`, compact.format(counts[outcome]))));
  marks.ariaLabel = describe(counts);
  return el('td', titled(marks, describe(counts)));
}
