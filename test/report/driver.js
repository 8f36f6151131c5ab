// What test_report.py's steps use to act as a reader would, and to say what the page shows.

const problems = [];
addEventListener('error', event => problems.push(event.message));
addEventListener('securitypolicyviolation', event => problems.push(event.blockedURI));

const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.textContent.trim());
const rowTexts = selector =>
    all(`${selector} tbody tr`).map(row => [...row.cells].map(cell => cell.textContent.trim()));
const settle = () => new Promise(resolve => setTimeout(resolve, 300));

async function click(selector, text) {
  all(selector).find(element => element.textContent.includes(text)).click();
  await settle();
}

async function choose(text) {
  const option = all('option').find(element => element.textContent === text);
  option.selected = true;
  option.parentElement.dispatchEvent(new Event('change'));
  await settle();
}

async function search(text) {
  const [input] = all('input');
  input.value = text;
  input.dispatchEvent(new Event('input'));
  await settle();
}

async function openEverything() {
  for (const row of all('tr.result')) row.click();
  for (const details of all('details')) details.open = true;
  await settle();
}

const plotsIn = selector => all(`${selector} canvas`).map(canvas => {
  const {scales, data, tooltip} = Chart.getChart(canvas);
  tooltip.setActiveElements([{datasetIndex: 0, index: 0}], {x: 0, y: 0});
  return {
    hover: [...tooltip.title, ...tooltip.body[0].lines],
    scales: [scales.x.type, scales.y.type],
    ticks: scales.x.ticks.map(tick => tick.label),
    series: data.datasets.map(set => ({label: set.label, points: set.data, marks: set.pointStyle})),
  };
});

function perform(steps) {
  addEventListener('load', async () => {
    const seen = {};
    await steps(seen).catch(error => problems.push(String(error)));
    document.documentElement.textContent = encodeURIComponent(JSON.stringify({seen, problems}));
  });
}
