// A filter's control writes its value into the address. web/url_state/selection.py reads it.
window.dash_clientside ??= {};
Object.assign((dash_clientside.somviz ??= {}), {
  filter(value, { view: key, part }) {
    const query = new URLSearchParams(location.search);
    const before = query.get(key) ?? "";
    let wanted = value;
    if (part !== "whole") {
      wanted = JSON.parse(before || "[null,null]");
      wanted[part === "low" ? 0 : 1] = value === "" ? null : value;
    }
    const after = Array.isArray(wanted) ? (wanted.some((one) => one !== null) ? JSON.stringify(wanted) : "") : (wanted ?? "");
    if (after !== before) {
      if (after) query.set(key, after);
      else query.delete(key);
      query.delete("start");
      dash_clientside.somviz.navigate(`?${query}`);
    }
    return after;
  },
});
