// What is pointed at: some operators or layers, by number. Every part of the page lights them up.
let focused = [];
const painters = new Map(); // by chart; each is called when the focus moves

function setFocus(numbers) {
  if (numbers.join() === focused.join()) return;
  focused = numbers;
  for (const element of document.querySelectorAll(".lit")) element.classList.remove("lit");
  for (const number of numbers) {
    for (const element of document.querySelectorAll(`[data-of~="${number}"]`)) element.classList.add("lit");
  }
  for (const paint of painters.values()) paint();
}

function showTip(event, lines) {
  const tip = document.getElementById("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.filter(Boolean).join("\n");
  const above = event.clientY + tip.offsetHeight + 24 > innerHeight;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${event.clientY + (above ? -tip.offsetHeight - 12 : 18)}px`;
}

// `find` gives {numbers, lines} for a pointer event, or nothing. A finger's choice stays when it lifts.
function pointable(element, find) {
  const point = (event) => {
    const found = find(event);
    setFocus(found?.numbers ?? []);
    showTip(event, found?.lines);
  };
  element.addEventListener("pointermove", point);
  element.addEventListener("pointerdown", point);
  element.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "touch") return;
    setFocus([]);
    showTip(event);
  });
  return element;
}
addEventListener("scroll", showTip, { passive: true });

const standsFor = (element, numbers, lines) =>
  pointable(filled(element, { "data-of": numbers.join(" ") }, []), () => ({ numbers, lines }));
