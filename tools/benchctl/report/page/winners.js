// The winners of races and of searches over tuning axes, as `benchctl best` ranks them.

const contests = JSON.parse(document.getElementById('contests').textContent).map(contest => ({
  ...contest,
  field: contest.field.map(({run, id, choice, outcome}) =>
      ({result: resultsByRun.get(runs[run]).get(id), choice: Object.entries(choice), outcome})),
}));

const outcomeTones = {best: 'good', tied: 'good', beaten: 'plain', 'passed over': 'warn'};

function winnersCard({problem, field, rows}) {
  const [{result: first, outcome: lead}] = field;
  const isLeader = ({outcome}) => outcome === 'best' || outcome === 'tied';
  const step = Math.min(12, Math.max(5, rows.filter(isLeader).length + 1));
  // The scale suits the first rows, since the slowest may take a thousand times as long.
  const full = largest(rows.slice(0, step).map(({result}) => upperEnd(result.time_ns)));
  const limited = rows.some(({result}) => limitOf(result));
  const row = ({result, choice, outcome}) => [
    [h('b', choice.length === 1 && choice[0][0] === 'variant' ? choice[0][1] : axesText(choice)),
     ' ', warningMark(result), result.run !== newest && h('span.muted', ` ${result.run.label}`)],
    bar(isRough(result) || upperEnd(result.time_ns) > full ?
            {estimate: Math.min(full, result.time_ns.estimate)} : result.time_ns,
        full, isLeader({outcome}) ? backendColor(result.backend) : 'var(--muted)'),
    badge(outcomeTones[outcome], outcome, outcome === 'passed over' ?
        `It has the warning ${result.barred_by}, and so cannot win.` : ''),
    h('span', {title: span(result.time_ns, time)}, timeText(result)),
    lead === 'best' && outcome !== 'best' &&
        h('span.muted', change(result.time_ns.estimate / first.time_ns.estimate)),
    ...limited ? [percent(limitOf(result)?.share)] : [],
  ];
  return card(first.benchmark,
      joined(subtitleOf({...first, axes: Object.entries(problem)}), lead !== 'best' && 'no winner'),
      table(['Choice', '', 'Outcome', 'Time', 'Over best', ...limited ? ['Of limit'] : []], rows,
          row, {step, firstFigure: 2}));
}

function winnersSection(shown) {
  const visible = new Set(shown);
  const filtered = contests.map(contest =>
      ({...contest, rows: contest.field.filter(({result}) => visible.has(result))}));
  return cards(filtered.filter(({rows}) => rows.length > 0), winnersCard);
}
