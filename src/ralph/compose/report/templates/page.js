"use strict";
// Only the rows in view are made: a long run has tens of thousands of calls.
for (const section of document.querySelectorAll("#calls")) {
  const PAGE = 100;
  const [input, output, body, more, data] = ["input", "output", "tbody", "button", "script"].map((name) =>
    section.querySelector(name),
  );
  const calls = JSON.parse(data.textContent).map((cells) => ({ cells, text: cells.slice(2).join(" ").toLowerCase() }));
  let matches = calls;

  const extend = () => {
    for (const { cells } of matches.slice(body.rows.length, body.rows.length + PAGE)) {
      const row = body.insertRow();
      const [status, reason] = cells.slice(5);
      for (const text of [...cells.slice(0, 5), reason ? `${status}: ${reason}` : status]) {
        row.insertCell().textContent = text;
      }
      row.lastChild.className = status === "ok" ? "dim" : "failure";
    }
    more.hidden = body.rows.length === matches.length;
    output.textContent = `${matches.length.toLocaleString("en")} of ${calls.length.toLocaleString("en")}`;
  };

  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    matches = calls.filter(({ text }) => words.every((word) => text.includes(word)));
    body.replaceChildren();
    extend();
  });
  more.addEventListener("click", extend);
  extend();
}
