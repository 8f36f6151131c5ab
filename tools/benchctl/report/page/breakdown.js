// Where one call's time goes: by operation, by NVTX range, and on a timeline.

const longName = name => h('span.clipped', {title: name}, name);

/** A kernel's own name comes first, without its type and its scopes, so that a cut spares it. */
function kernelName(name) {
  const plain = name.replaceAll('(anonymous namespace)::', '');
  const start = /^(?:void )?(?:\w+::)*/.exec(plain)[0].length;
  return h('span.clipped', {title: name}, plain.slice(start));
}

function shapeText({shape}) {
  return shape && `grid ${shape.grid.join('×')}, block ${shape.block.join('×')}, ` +
      (shape.cluster ? `cluster ${shape.cluster.join('×')}, ` : '') +
      `${shape.registers} registers, ${bytes(shape.shared_bytes)} shared`;
}

function timelineView(entries, colorOf) {
  const end = largest(entries.map(entry => entry.start_ns + entry.duration_ns));
  const block = entry => h('i', {
    title: joined(entry.name, entry.range, time(entry.duration_ns)),
    style: {left: share(entry.start_ns, end), width: share(entry.duration_ns, end),
            background: colorOf(entry)},
  });
  return h('div.timeline',
      groupBy(entries, entry => entry.stream).map(lane =>
          [h('span.muted', `stream ${lane[0].stream}`), h('div.lane', lane.map(block))]),
      h('span'), h('div.ends', h('span', '0'), h('span', time(end))));
}

function breakdownView({span_ns, busy_ns, idle_ns, operations, ranges, timeline}) {
  const names = distinct(operations.map(operation => operation.name));
  const colorOf = ({name}) => color(Math.max(0, names.indexOf(name)));
  const part = (name, total, fraction, fill) => [
    name, bar({estimate: fraction}, 1, fill), brief(total.count), time(total.time_ns),
    percent(fraction),
  ];
  const operationRow = operation =>
      part([kernelName(operation.name), h('small.muted',
              joined(operation.operator, shapeText(operation) || operation.kind))],
          operation, operation.share, colorOf(operation));
  const rangeRow = range =>
      part(longName(range.name), range, range.time_ns / (busy_ns || 1), 'var(--muted)');
  const layout = {step: 8, firstFigure: 2};
  return h('div.breakdown',
      h('p.muted',
          joined(`span ${time(span_ns)}`, `busy ${time(busy_ns)}`, `idle ${time(idle_ns)}`)),
      timeline.length > 0 && timelineView(timeline, colorOf),
      table(['Operation', '', 'Count', 'Time', 'Share'],
          [...operations].sort((a, b) => b.time_ns - a.time_ns), operationRow, layout),
      ranges.length > 0 &&
          table(['NVTX range', '', 'Count', 'Time', 'Share'], ranges, rangeRow, layout));
}

/** A call of one operation has nothing to break down; its launch is in the result's details. */
function breakdownSection(shown) {
  const divided = ({operations, ranges}) =>
      ranges.length > 0 || operations.length > 1 || operations[0]?.count > 1;
  return cards(shown.filter(r => r.breakdown && divided(r.breakdown)),
      r => card(r.benchmark, subtitleOf(r), breakdownView(r.breakdown)));
}
