(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (selector) => document.querySelector(selector).getBoundingClientRect();
  return {
    name: document.querySelector("h1").textContent,
    verdict: document.querySelector("#verdict").textContent,
    activeElements: all("script, img, link, iframe").filter((it) => it !== document.currentScript).length,
    brokenLinks: all("a[href^='#']").filter((it) => !document.getElementById(it.hash.slice(1))).length,
    scrollsSideways: document.documentElement.scrollWidth > window.innerWidth,
    culprit: document.querySelector(".packet.device.reply.culprit").textContent,
    hostIsLeftOfDevice: box(".packet.host").right <= box(".packet.device").left + 1,
    failedRows: all(".matrix tr:has(.cell.failed)").map((row) => row.id),
  };
})()
