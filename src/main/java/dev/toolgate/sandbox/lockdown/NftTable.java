package dev.toolgate.sandbox.lockdown;

import com.google.common.hash.Hashing;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * One nftables table, in a form that can be loaded piece by piece. Each chain is named after its rules, so it never
 * changes once loaded, and Pods with the same rules share it. Only the hooks are rewritten, each with one jump.
 */
public final class NftTable {
    private final String name;
    private final long salt;
    private final Map<String, String> chains = new LinkedHashMap<>();
    private final Map<String, String> hooks = new LinkedHashMap<>();

    /** @param salt another one gives every chain a new name */
    NftTable(String family, long salt) {
        this.name = family + " " + NodeRuleset.TABLE;
        this.salt = salt;
    }

    /** With its family. */
    public String name() {
        return name;
    }

    /** The statement that makes each chain, after those that it jumps to. */
    public Map<String, String> chains() {
        return chains;
    }

    /** The statements that point each hook at its chain. A hook is never replaced, as a packet could miss both. */
    public Map<String, String> hooks() {
        return hooks;
    }

    /** Returns the chain's name. */
    String define(Chain chain) {
        String rules = chain.rules();
        String named = chain.name() + "_"
                + Hashing.sha256().hashUnencodedChars(salt + rules).toString().substring(0, 24);
        chains.putIfAbsent(named, "table " + name + " {\nchain " + named + " {\n" + rules + "}\n}\n");
        return named;
    }

    /** @param where such as {@code filter hook input priority filter} */
    void hook(String where, Chain chain) {
        hooks.put(chain.name(), """
                add chain %1$s %2$s { type %3$s; }
                flush chain %1$s %2$s
                add rule %1$s %2$s jump %4$s
                """.formatted(name, chain.name(), where, define(chain)));
    }
}
