export interface Sentence {
  words: string;
  when: string;
  ids: number[];
  reason: string;
  site: string | null;
}

/** One that stands for many goroutines has the id 0. */
export interface Pill {
  id: number;
  bay: string;
  count: number;
  text: string;
}

declare global {
  interface Window {
    probe: {
      sentences: (selector: string) => Sentence[];
      pills: () => Pill[];
      walk: (until?: string) => { sentence: Sentence; pills: Pill[] }[];
    };
  }
}

/** Runs in the page, so it may use nothing from outside itself. */
export function installProbe(): void {
  const all = (selector: string) => [...document.querySelectorAll<HTMLElement>(selector)];

  const sentences = (selector: string) =>
    all(selector).map((node) => ({
      words: node.querySelector(".words")?.textContent ?? "",
      when: (node.querySelector("small") ?? document.getElementById("clock"))?.textContent ?? "",
      ids: [...node.querySelectorAll<HTMLElement>(".goroutine")].map((link) =>
        Number(link.dataset.id),
      ),
      reason: node.querySelector<HTMLElement>(".badge")?.title ?? "",
      site: node.querySelector(".site")?.textContent ?? null,
    }));

  const pills = () =>
    all(".pill").map(({ dataset, textContent }) => ({
      id: Number(dataset.id ?? 0),
      bay: dataset.bay ?? "",
      count: Number(dataset.count),
      text: textContent,
    }));

  /**
   * Presses the right arrow until the end, or until a sentence matches, and returns what each step
   * showed. The frames are run at once and not rasterised, which in software takes most of the time.
   */
  const walk = (until?: string) => {
    const frames: FrameRequestCallback[] = [];
    const gl = WebGL2RenderingContext.prototype;
    const replace = (owner: object, name: string, stand: unknown) => {
      const original: unknown = Reflect.get(owner, name);
      Reflect.set(owner, name, stand);
      return () => Reflect.set(owner, name, original);
    };
    const restore = [
      replace(window, "requestAnimationFrame", frames.push.bind(frames)),
      replace(gl, "drawArrays", () => 0),
      replace(gl, "clear", () => 0),
    ];
    const slider = all("#scrubber")[0] as HTMLInputElement;
    const steps = [];
    for (let left = Number(slider.max) - slider.valueAsNumber; left > 0; left--) {
      document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
      for (const frame of frames.splice(0)) frame(performance.now());
      const [sentence] = sentences("#sentence");
      steps.push({ sentence, pills: pills() });
      if (until && new RegExp(until).test(sentence.words)) break;
    }
    for (const undo of restore) undo();
    return steps;
  };

  window.probe = { sentences, pills, walk };
}
