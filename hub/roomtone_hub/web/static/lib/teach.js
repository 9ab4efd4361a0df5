// From a turn that went wrong, the owner says what was meant. It goes into the config file.

import { change, edit, openForm } from "../views/settings/changing.js";
import { field, input } from "./dialog.js";
import { api } from "./live.js";
import { button, select } from "./parts.js";

export const teachButton = (heard, room) => button("Teach it", "pencil", () => teach(heard, room));

function teach(heard, room) {
  const hint = "In words that the hub knows, such as “turn on the hall lights”. Nothing is done now.";
  openForm({
    title: "Teach it",
    action: "Teach",
    content: [
      input("When I say", "heard", { initial: heard, required: true }),
      input("I mean", "meant", { required: true, autofocus: Boolean(heard) }, hint),
    ],
    async submit(form) {
      const lessons = await api("POST", "/lessons", { ...Object.fromEntries(form), room: room || null });
      if (lessons.alias) choose(lessons);
      else await addPhrase(lessons.phrase);
    },
  });
}

const addPhrase = (value) => edit([{ key: "routine", value }]);

function choose({ alias, phrase }) {
  const choices = [
    ["alias", `“${alias.alias}” means ${alias.device ?? `the ${alias.room}`}`],
    ["phrase", "Only this sentence"],
  ];
  openForm({
    title: "What should it learn?",
    action: "Learn",
    content: field("Lesson", select({ name: "kind" }, choices), "A name works in every command."),
    submit: (form) =>
      form.get("kind") === "alias" ? change("POST", "/settings/aliases", alias) : addPhrase(phrase),
  });
}
