// The policy that allows what one workload did, as `toolgate learn` writes it.

import { byId, el, fill, moment } from './dom.js';
import { encode } from './route.js';
import { sheet } from './sheet.js';

export const showAllowList = sheet(byId('allow-list'), {
  parameter: 'learn',
  route: workload => `allow-list${encode({ workload })}`,
  opener: workload => `#grid .learn[data-workload="${workload}"]`,
  draw,
  // What is copied must be what was read: a sandbox could add a tool in between.
  once: true,
});

function draw({ yaml, warnings, since, command }, workload) {
  const text = el('pre', yaml.trimEnd().split('\n').map(line => [line, new Text('\n')]));
  const button = Object.assign(el('button', 'Copy'), { id: 'copy', onclick: copy });
  return [
    el('h2', `Allow-list of ${workload}`),
    el('p', `It allows what this workload’s Pods did through this gateway from ${moment(since)} until you opened this, wanted or not. `,
      'Read it before you enforce it.'),
    warnings.map(warning => el('p.banner.would_deny', `Warning: ${warning}.`)),
    el('div.bar', button, Object.assign(el('span.quiet'), { id: 'copied', role: 'status' })),
    text,
    el('p.quiet', 'To learn from the whole decision log: ', el('code', command)),
  ];
}

async function copy() {
  const text = byId('allow-list').querySelector('pre');
  try {
    await navigator.clipboard.writeText(text.textContent);
    fill(byId('copied'), 'Copied.');
  } catch {
    // A page that comes over plain HTTP from another machine has no clipboard.
    getSelection().selectAllChildren(text);
    fill(byId('copied'), 'Selected. Copy it with your browser.');
  }
}
