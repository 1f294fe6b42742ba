// A value as Node's console.log lays it out. The file evaluates to that function, which main.js is given.

(() => {
  const [WIDTH, DEEPEST, MOST_ITEMS] = [80, 2, 100];

  /** @param {string} text */
  function quote(text) {
    const mark = ["'", '"', "`"].find((each) => !text.includes(each)) ?? "'";
    return mark + JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll(mark, `\\${mark}`) + mark;
  }

  /**
   * Many short items go in a grid that is roughly square.
   * @param {string[]} items @param {number} indent @param {boolean} areNumbers
   */
  function inRows(items, indent, areNumbers) {
    const sizes = items.map((item) => item.length + 2);
    const [total, widest] = [sizes.reduce((sum, size) => sum + size), Math.max(...sizes)];
    if (widest * 3 + indent >= WIDTH || (total / widest <= 5 && widest > 8)) return items;
    const biased = Math.max(widest - 3 - Math.sqrt(widest - total / items.length), 1);
    const square = Math.round(Math.sqrt(2.5 * biased * items.length) / biased);
    const count = Math.min(square, Math.floor((WIDTH - indent) / widest), 12);
    if (count <= 1) return items;
    /** @param {number} column */
    const widthOf = (column) => Math.max(...sizes.filter((_, index) => index % count === column)) - 2;
    return Array.from({ length: Math.ceil(items.length / count) }, (_, row) =>
      items
        .slice(row * count, (row + 1) * count)
        .map((item, column, all) => {
          const comma = column < all.length - 1 ? ", " : "";
          if (areNumbers) return item.padStart(widthOf(column)) + comma;
          return comma ? (item + comma).padEnd(widthOf(column) + 2) : item;
        })
        .join(""),
    );
  }

  /** @param {any} value @param {object[]} above @param {{ depth: number }} last @returns {string} */
  function inspect(value, above, last) {
    if (typeof value === "string") return quote(value);
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
    if (value instanceof Error) return `${value}\n${value.stack ?? ""}`.replace(/^.*\(vshvm:.*\n?/gm, "").trimEnd();
    if (value instanceof Date) return isNaN(+value) ? "Invalid Date" : value.toISOString();
    if (value instanceof RegExp) return String(value);
    if (above.includes(value)) return "[Circular *1]";
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const isCollection = value instanceof Map || value instanceof Set;
    const type = value.constructor?.name ?? "[Object: null prototype]";
    /** @type {any[]} */
    const members = isList || isCollection ? Array.from(/** @type {any} */ (value)) : Object.entries(value);
    const [open, close] = isList ? "[]" : "{}";
    const size = isList || isCollection ? `(${members.length})` : "";
    const start = type === "Object" || type === "Array" ? `${open}` : `${type}${size} ${open}`;
    if (!members.length) return start + close;
    if (above.length > DEEPEST) return `[${type}]`;
    last.depth = above.length;
    /** @param {unknown} item */
    const show = (item) => inspect(item, [...above, value], last);
    const shown = size ? members.slice(0, MOST_ITEMS) : members;
    const items = shown.map((member) => {
      if (value instanceof Map) return `${show(member[0])} => ${show(member[1])}`;
      return size
        ? show(member)
        : `${/^[a-z_]\w*$/i.test(member[0]) ? member[0] : quote(member[0])}: ${show(member[1])}`;
    });
    const indent = 2 * above.length;
    const areNumbers = shown.every((each) => typeof each === "number" || typeof each === "bigint");
    const rows = isList && items.length > 6 ? inRows(items, indent, areNumbers) : items;
    const left = members.length - shown.length;
    if (left) rows.push(`... ${left} more item${left > 1 ? "s" : ""}`);
    const line = rows.join(", ");
    const fits = line.length + 2 + indent + start.length + 10 <= WIDTH && !line.includes("\n");
    if (rows === items && fits && last.depth - above.length < 3) return `${start} ${line} ${close}`;
    const margin = `\n${" ".repeat(indent)}`;
    return `${start}${margin}  ${rows.join(`,${margin}  `)}${margin}${close}`;
  }

  return (/** @type {unknown} */ value) => inspect(value, [], { depth: 0 });
})();
