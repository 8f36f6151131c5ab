// What the reader should know before any figure. Filters do not hide these.

const notice = (tone, label, text) => h('div.notice', badge(tone, label), h('span', text));

/** Opens to list the results concerned, each with its own explanation. */
function listedNotice(tone, label, text, items) {
  const list = () => table(null, items, ([result, why]) =>
      [caseName(result), backendTag(result.backend), why], {firstFigure: 3});
  return disclosure(notice(tone, label, text), list);
}

function resultNotices() {
  const failed = results.filter(r => r.status === 'failed').map(r => [r, r.message]);
  const lost = results.filter(r => r.step.verdict === 'lost').map(r => [r, stepText(r.step)]);
  const warned = results.flatMap(r => r.warnings.map(w => [r, w.message, w.code]));
  const untimed = results.filter(r => r.status === 'unsupported').map(r => [r, r.message]);
  const groups = [
    ['bad', 'failed', failed],
    ['bad', 'lost', lost],
    ...groupBy(warned, item => item[2]).map(items => ['warn', items[0][2], items]),
    ['plain', 'unsupported', untimed],
  ];
  return groups.filter(group => group[2].length > 0).map(([tone, label, items]) => {
    const [[first, why]] = items;
    const others = items.length > 1 ? ` and ${whole(items.length - 1)} more` : '';
    return listedNotice(tone, label, [h('b', first.id), others, why && `: ${why}`], items);
  });
}

function runNotices() {
  const named = some => some.slice(-3).map(run => run.label).join(', ') +
      (some.length > 3 ? ` and ${counted(some.length - 3, 'earlier run')}` : '');
  const imported = runs.filter(run => run.nvbench);
  const incomplete = runs.filter(run => !run.file.run.complete);
  const older = results.filter(r => r.run !== newest).map(r => [r, r.run.label]);
  const differences =
      runs.flatMap(run => run.differences.map(text => [run.label, text])).reverse();
  return [
    incomplete.length > 0 && notice(newest.file.run.complete ? 'plain' : 'bad', 'incomplete',
        `${named(incomplete)}: the run did not finish, so results may be missing.`),
    imported.length > 0 && notice('warn', 'nvbench',
        `${named(imported)}: measured by nvbench, whose method differs. Its cold times are ` +
        'plain means that include the timer’s overhead and follow a different flush of L2, so ' +
        'they read higher than libbench’s. A step from one harness to the other gets no verdict.'),
    differences.length > 0 && disclosure(
        notice('warn', 'runs differ', joined(differences[0].join(': '),
            differences.length > 1 && `and ${whole(differences.length - 1)} more`)),
        () => table(null, differences, cells => cells, {firstFigure: 2})),
    older.length > 0 && listedNotice('plain', 'older', `${counted(older.length, 'result')} that ` +
        `${newest.label} does not hold, shown as last measured.`, older),
    !canPlot && notice('plain', 'no plots', 'This benchctl was built without Chart.js, so sweeps, ' +
        'the roofline and the history are tables. Install libjs-chart.js and build it again.'),
  ];
}

const notices = () => h('div.notices', slowerNotice(), resultNotices(), runNotices());

function runCard({name, file: {run, devices}}) {
  const device = gpu => joined(`#${gpu.id} ${gpu.name}`, withUnit(gpu.sm_count, 'SMs'),
      bytes(gpu.memory_bytes), rate(gpu.peak_bytes_per_s, 'B/s'));
  return card(name, date(run.started), facts([
    ['Host', run.host],
    ...devices.map(gpu => ['Device', device(gpu)]),
    ['Driver', run.versions.driver],
    ['CUDA runtime', run.versions.cuda_runtime],
    ['Library', run.library_version],
    ['Command', run.command.join(' ')],
    ['Shard', run.shard && `${run.shard.index}/${run.shard.count}`],
    ['Processes', run.repeat > 1 && whole(run.repeat)],
    ['Took', withUnit(run.wall_s, 's')],
    ...Object.entries(run.tags),
  ]));
}

const runsSection = () => cards([...runs].reverse(), runCard);
