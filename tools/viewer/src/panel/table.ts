import { button, element } from "../dom";
import { count } from "../format";

export interface TableColumn {
  title: string;
  cell: (item: number) => Node | string;
  /** Makes the column numeric, and its heading a button that sorts by it, largest first. */
  value?: (item: number) => number;
}

const pageSize = 100;

/** A table of numbered items, which shows a hundred at a time. */
export function table(
  items: Uint32Array,
  columns: TableColumn[],
  choose?: (item: number) => void,
): HTMLElement {
  const body = element("tbody");
  const look = (column: TableColumn) => (column.value ? "number" : "");
  const showMore = () => {
    for (const item of items.subarray(body.rows.length, body.rows.length + pageSize)) {
      const row = body.appendChild(
        element(
          "tr",
          "",
          ...columns.map((column) => element("td", look(column), column.cell(item))),
        ),
      );
      if (choose) makeChoosable(row, () => choose(item));
    }
    more.hidden = body.rows.length === items.length;
    more.textContent = `Show more (${count(items.length - body.rows.length)} left)`;
  };
  const more = button("more", showMore);

  const headings = columns.map((column) => {
    const { title, value } = column;
    if (!value) return element("th", "", title);
    const sort = () => {
      for (const other of headings) other.ariaSort = other === heading ? "descending" : null;
      items = items.slice().sort((one, other) => value(other) - value(one));
      body.replaceChildren();
      showMore();
    };
    const heading: HTMLElement = element("th", "number", button("", sort, title));
    return heading;
  });
  showMore();
  return element(
    "div",
    "",
    element("table", "", element("thead", "", element("tr", "", ...headings)), body),
    more,
  );
}

export function makeChoosable(row: HTMLElement, choose: () => void): void {
  row.tabIndex = 0;
  row.classList.add("choosable");
  row.addEventListener("click", choose);
  row.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target === row) choose();
  });
}

export function numbers(start: number, end: number): Uint32Array {
  return new Uint32Array(end - start).map((_, index) => start + index);
}

/** A cell of two lines. */
export function stacked(first: Node | string, ...second: (Node | string)[]): HTMLElement {
  return element("div", "stacked", element("div", "", first), element("small", "", ...second));
}

/** A figure over a bar that shows its share. */
export function gauged(text: string, share: number): HTMLElement {
  const gauge = element("div", "gauge", text);
  gauge.style.setProperty("--share", `${100 * share}%`);
  return gauge;
}

export function section(id: string, title: string, content: HTMLElement | string): HTMLElement {
  const made = element(
    "section",
    "",
    element("h2", "", title),
    typeof content === "string" ? element("p", "empty", content) : content,
  );
  made.id = id;
  return made;
}
