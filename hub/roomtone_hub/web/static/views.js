// The page's views, in the order of the menu. NAME lives in views/NAME.js, and its icon in
// lib/icons.js. The module's default export is called when the view opens, with the rest of the
// address and a signal that aborts when it closes. It returns the function that draws the view.

export const VIEWS = [
  { name: "rooms", title: "Rooms", icon: "house" },
  { name: "turns", title: "Turns", icon: "waterfall" },
  { name: "schedule", title: "Schedule", icon: "clock" },
  { name: "lists", title: "Lists", icon: "list" },
  { name: "memories", title: "Memories", icon: "bookmark" },
  { name: "voices", title: "Voices", icon: "microphone" },
  { name: "research", title: "Research", icon: "search" },
  { name: "chat", title: "Chat", icon: "bubble" },
  { name: "say", title: "What can I say?", icon: "question" },
  { name: "satellites", title: "Satellites", icon: "signal" },
  { name: "settings", title: "Settings", icon: "gear" },
];
