// Each result from run to run. The verdicts are those of `benchctl compare`.

const verdictTones = {slower: 'bad', lost: 'bad', faster: 'good'};

function stepText({ratio, verdict}) {
  if (!ratio) return verdict === 'lost' ? 'had a time, and now has none' : '';
  return `${withInterval(ratio, change)}, ${verdict ?? 'by another method'}`;
}

function stepBadge(point) {
  const {ratio, verdict} = point;
  const text = [ratio && change(ratio.estimate), verdict ?? (ratio && 'other method')];
  return (ratio || verdict === 'lost') &&
      badge(verdictTones[verdict] ?? 'plain', text.filter(Boolean).join(' '), stepText(point));
}

function historyView(result) {
  const ticks = [...runs.keys()].slice(result.history[0].run, result.step.run + 1);
  const x = {title: 'Run', ticks, format: i => runs[i].label};
  const points = result.history.filter(p => p.time_ns).map(p =>
      ({...p.time_ns, x: p.run, note: stepText(p), flag: verdictTones[p.verdict]}));
  const steps = result.history.filter(p => verdictTones[p.verdict]).reverse();
  return [
    points.length > 0 && plot(x, {title: 'Time', format: time, margin: 0.05},
        [{color: backendColor(result.backend), line: true, points}]),
    h('p.steps', steps.map(p => h('span', stepBadge(p), ` in ${runs[p.run].label}`))),
  ];
}

/** Current regressions come first, the largest at the top; then past ones, then improvements. */
function historySection(shown) {
  const rank = ({step, history}) => [
    isRegression(step), history.some(isRegression), history.some(p => p.verdict === 'faster'), true,
  ].indexOf(true);
  const ratio = result => result.step.ratio?.estimate ?? 1;
  const tracked = shown.filter(r => r.history.length > 1 && r.history.some(p => p.time_ns))
      .sort((a, b) => rank(a) - rank(b) || ratio(b) - ratio(a));
  return cards(tracked, r => card(r.benchmark, subtitleOf(r), historyView(r)));
}
