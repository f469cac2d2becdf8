// Templates, and what each settles to.
import { call } from "./api.js";
import { action, field } from "./dialogs.js";
import { h } from "./dom.js";
import {
  badge,
  columns,
  filterBox,
  filtered,
  heading,
  loaded,
  noMatch,
  panel,
  settings,
  table,
} from "./parts.js";
import { resource } from "./store.js";

function editButton(label, template = {}) {
  return action("putPolicy", label, {
    title: template.name ? `Edit ${template.name}` : "New template",
    body: [
      !template.name &&
        field("Name", "name", { required: true, maxlength: 64, pattern: "[a-z0-9][a-z0-9_\\-]*" }),
      field("The host's template that it adds to", "base", {
        required: true,
        value: template.base ?? "base",
      }),
      field("Description", "description", { maxlength: 1000, value: template.description }),
      field(
        "Policy, as YAML or JSON",
        "policy",
        { tag: "textarea", rows: 10, required: true, spellcheck: "false" },
        template.policy && JSON.stringify(template.policy, null, 2),
      ),
    ],
    verb: "Save",
    perform(form) {
      const { name = template.name, ...body } = Object.fromEntries(form);
      return call("putPolicy", { name }, { user: template.user, ...body });
    },
    done: "The template is saved.",
  });
}

function removeButton(name) {
  return action("removePolicy", "Remove", {
    title: `Remove ${name}`,
    body: h("p", "Its live sandboxes go on."),
    verb: "Remove",
    isDangerous: true,
    async perform() {
      await call("removePolicy", { name });
      await new Promise((resolve) => {
        addEventListener("hashchange", resolve, { once: true });
        location.hash = "#/policies";
      });
    },
    done: `${name} is removed.`,
  });
}

export function policiesView(state) {
  const show = ({ policies }) =>
    table(
      "Policies",
      filtered(state, policies, (each) => `${each.name} ${each.source} ${each.description ?? ""}`),
      {
        key: (each) => each.name,
        href: (each) => `policies/${each.name}`,
        cells: [
          ["Template", (each) => each.name],
          ["Set by", (each) => badge(each.source)],
          ["Adds to", (each) => (each.source === "admin" ? each.base : null)],
          ["Description", (each) => each.description, "wide"],
        ],
        otherwise: noMatch(state),
      },
    );
  return [
    heading("Policies", {
      about: "A template is the ceiling of each sandbox that is made from it.",
      tools: [filterBox(state, "Filter templates"), editButton("New template")],
    }),
    h("div.panel", loaded(resource("listPolicies", {}, { every: 15_000 }), show)),
  ];
}

export function policyView(name, _, parent) {
  const found = resource("showPolicy", { name });
  const show = ({ problem, settled, policy }) =>
    columns(
      problem ? h("p.problem", problem) : panel("All that holds", settings(settled)),
      policy && panel("As the admin wrote it", settings(policy)),
    );
  return [
    heading(name, {
      parent,
      status: badge(found.data?.source),
      about: found.data?.description || null,
      tools: found.data?.source === "admin" && [editButton("Edit", found.data), removeButton(name)],
    }),
    loaded(found, show),
  ];
}
