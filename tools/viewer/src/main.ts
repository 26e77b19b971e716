const { title } = JSON.parse(document.getElementById("gort-trace-data")?.textContent ?? "{}") as {
  title?: string;
};
document.title = title ?? "gort trace";
