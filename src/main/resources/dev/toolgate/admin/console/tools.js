// The grid of workloads by tools.

import { get } from './api.js';
import { OUTCOMES, byId, count, describe, el, fill, link, qualified, sum, titled, toolName } from './dom.js';
import { change, changed, encode, inPlace, toolParameter } from './route.js';

const MAX_COLUMNS = 40;
const compact = new Intl.NumberFormat('en', { notation: 'compact' });

const search = byId('tool-search');

search.oninput = () => change({ q: search.value || undefined });
fill(byId('legend'), Object.entries(OUTCOMES).map(([outcome, name]) => el(`span.key.${outcome}`, name)));

export function showFilters({ q = '' }) {
  if (search.value !== q) search.value = q;
}

export async function load() {
  const grid = await get('tools');
  return () => show(grid);
}

function show(grid) {
  const word = search.value.trim().toLowerCase();
  const calls = new Map();
  for (const { tool, counts } of grid.rows.flatMap(row => row.cells)) {
    if (tool.toLowerCase().includes(word)) calls.set(tool, (calls.get(tool) ?? 0) + sum(counts));
  }
  // The busiest get a column, in an order that does not change as the counts do.
  const tools = [...calls.keys()].sort((a, b) => calls.get(b) - calls.get(a)).slice(0, MAX_COLUMNS).sort();
  const overflows = grid.rows.some(row => sum(row.others) > 0);
  fill(byId('grid'), tools.length > 0 ? table(grid, tools, overflows) : el('p.empty', word
    ? `No tool ${overflows ? 'that is counted by name ' : ''}has that in its name.`
    : 'No tool calls yet. The gateway reads a tool’s name only where a tool policy or a guard covers the call.'));
  fill(byId('grid-extent'),
    tools.length > 0 && 'Calls since this gateway started. A cell opens its decisions. ',
    calls.size > tools.length && `These are the ${tools.length} busiest of ${count(calls.size, 'tool')}; filter to see others. `,
    overflows && `Only a workload’s first ${grid.maxTools} tools are counted by name; the rest are “Other tools”. `,
    overflows && word !== '' && [link(`#decisions${encode({ q: word })}`, 'action', 'Look for it among the decisions'), '. '],
    grid.forgotten > 0 && `To make room, the counts of ${count(grid.forgotten, 'workload')} were dropped.`);
}

function table(grid, tools, overflows) {
  const head = (scope, ...content) => Object.assign(el('th', content), { scope });
  return el('table',
    el('thead', el('tr',
      head('col', 'Workload'),
      tools.map(tool => head('col',
        link(`#decisions${encode({ tool: toolParameter(tool) })}`, 'name', el('code', toolName(tool))))),
      overflows && head('col', 'Other tools'))),
    el('tbody', grid.rows.map(({ workload, cells, others }) => el('tr',
      head('row', link(`#decisions${encode({ workload })}`, 'name', qualified(workload)), learn(workload)),
      tools.map(tool => cell(cells.find(one => one.tool === tool)?.counts ?? {}, { workload, tool: toolParameter(tool) })),
      overflows && cell(others, { workload })))));
}

/** Callers that are no Pod have no namespace, and no policy can select them. */
function learn(workload) {
  if (!workload.includes('/')) return false;
  const element = link(changed({ learn: workload }), 'action.learn', 'Allow-list');
  element.dataset.workload = workload;
  return inPlace(element, { learn: workload });
}

function cell(counts, filter) {
  if (sum(counts) === 0) return el('td');
  const marks = link(`#decisions${encode(filter)}`, 'cell', Object.keys(OUTCOMES).filter(outcome => counts[outcome])
    .map(outcome => el(`span.badge.${outcome}`, compact.format(counts[outcome]))));
  marks.ariaLabel = describe(counts);
  return el('td', titled(marks, describe(counts)));
}
