package dev.toolgate.mcp;

import java.util.Optional;

/** The lists that a result can hold. */
public enum ListKind {
    TOOLS("tools", "name"),
    RESOURCES("resources", "uri"),
    TEMPLATES("resourceTemplates", "uriTemplate"),
    PROMPTS("prompts", "name");

    /** The member of the result. */
    final String member;

    /** The member of an entry that identifies it. */
    final String key;

    ListKind(String member, String key) {
        this.member = member;
        this.key = key;
    }

    /** In any case, since some clients ignore it. */
    static Optional<ListKind> named(String member) {
        for (ListKind kind : values()) {
            if (kind.member.equalsIgnoreCase(member)) {
                return Optional.of(kind);
            }
        }
        return Optional.empty();
    }
}
