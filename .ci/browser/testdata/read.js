// Returns every prediction that a report shows, each with the point that its controls give.
() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const point = all(".control input, .control select").map(box => Number(box.value));
  const menu = document.getElementById("output");
  const chosen = menu ? Number(menu.value) : Math.max(0, all(".output input").findIndex(choice => choice.checked));
  const outside = document.getElementById("support").textContent.startsWith("No support");
  const shown = all(".output .value").map(({dataset, textContent}, k) => ({
    point, output: menu ? chosen : k, y: Number(dataset.value), half: Number(dataset.half), outside, text: textContent,
  }));
  all("#curve figure > div").forEach(curve => shown.push(...curve.points.map(p => ({...p, point, output: p.x}))));

  const faults = [];
  all(".plot").forEach((plot, j) => {
    const {points} = plot, has = selector => plot.querySelector(selector) !== null;
    shown.push(...points.map(p => ({...p, point: point.with(j, p.x), output: chosen})));
    if (has(".unsupported") !== points.some(p => p.outside)) faults.push(`the hatching of input ${j}`);
    if (has(".band") !== points.some(p => p.half > 0)) faults.push(`the band of input ${j}`);

    // What is drawn must be those points, against the labels of the axis.
    const ticks = [...plot.querySelectorAll(".grid")].map(line => ({
      pixel: line.y1.baseVal.value, y: Number(line.nextSibling.textContent.replaceAll("−", "-").replaceAll(",", "")),
    }));
    const slope = (ticks.at(-1).pixel - ticks[0].pixel) / (ticks.at(-1).y - ticks[0].y);
    const pixels = has(".line")
      ? plot.querySelector(".line").getAttribute("d").split("L").map(pair => Number(pair.split(" ")[1]))
      : [...plot.querySelectorAll(".level")].map(dot => dot.cy.baseVal.value);
    const agrees = (p, i) => Math.abs(ticks[0].pixel + slope * (p.y - ticks[0].y) - pixels[i]) < 0.1;
    if (!points.every(agrees)) faults.push(`the line of input ${j}`);
  });
  return {shown, faults};
}
