package dev.toolgate.node;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import dev.toolgate.sandbox.lockdown.NftTable;
import dev.toolgate.sandbox.lockdown.NodeRuleset;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings the kernel from the rules it has to the ones wanted. New chains are loaded first, where no packet meets them;
 * one transaction then points the hooks at them, and the old ones go last.
 */
final class RuleLoader {
    /** In a user namespace the kernel takes about 200 KiB in one transaction, and a rule grows severalfold on its way there. */
    private static final int BATCH_CHARACTERS = 20_000;

    private static final Pattern LISTED = Pattern.compile("\\s*(table|chain) (.+) \\{");

    private final Nft nft;

    /** By table. Null when the kernel has to be asked. */
    private @Nullable SetMultimap<String, String> present;

    private String hooks = "";
    private long salt;

    RuleLoader(Nft nft) {
        this.nft = nft;
    }

    /** Also gives the heartbeat. After a failure, the next call loads everything afresh. */
    void load(LongFunction<List<NftTable>> wanted) throws IOException {
        SetMultimap<String, String> chains = present;
        present = null;
        if (chains == null) {
            nft.run(NodeRuleset.FRAME);
            chains = listChains();
            salt = new SecureRandom().nextLong();
            hooks = "";
        }
        List<String> additions = new ArrayList<>();
        StringBuilder newHooks = new StringBuilder();
        SetMultimap<String, String> kept = HashMultimap.create();
        for (NftTable table : wanted.apply(salt)) {
            Set<String> loaded = chains.get(table.name());
            additions.addAll(Maps.filterKeys(table.chains(), name -> !loaded.contains(name))
                    .values());
            table.hooks().values().forEach(newHooks::append);
            kept.putAll(
                    table.name(),
                    Sets.union(table.chains().keySet(), table.hooks().keySet()));
        }
        additions.add((hooks.contentEquals(newHooks) ? "" : newHooks) + NodeRuleset.HEARTBEAT);
        runInBatches(additions);
        hooks = newHooks.toString();

        List<String> old = chains.entries().stream()
                .filter(chain -> !kept.containsEntry(chain.getKey(), chain.getValue())
                        && !chain.getValue().equals("refuse"))
                .map(chain -> " chain " + chain.getKey() + " " + chain.getValue() + "\n")
                .toList();
        // All are emptied first, since one may jump to another.
        runInBatches(Lists.transform(old, chain -> "flush" + chain));
        runInBatches(Lists.transform(old, chain -> "delete" + chain));
        present = kept;
    }

    /** Emptying a table leaves its chains and their names, so only a look inside can tell. */
    void verify() throws IOException {
        if (present != null
                && !nft.run("list chain inet " + NodeRuleset.TABLE + " capture\n")
                        .contains("jump")) {
            present = null;
        }
    }

    /** The heartbeat would run out by itself, so a failure does no harm. */
    void stop() {
        try {
            nft.run(NodeRuleset.STOP);
        } catch (IOException noRules) {
            present = null;
        }
    }

    void removeAll() throws IOException {
        nft.run(nft.run("list tables\n")
                .lines()
                .filter(table -> table.endsWith(" " + NodeRuleset.TABLE))
                .map(table -> "delete " + table + "\n")
                .collect(Collectors.joining()));
    }

    private SetMultimap<String, String> listChains() throws IOException {
        SetMultimap<String, String> chains = HashMultimap.create();
        String table = "";
        for (String line : nft.run("list chains\n").lines().toList()) {
            Matcher listed = LISTED.matcher(line);
            if (listed.matches() && listed.group(1).equals("table")) {
                table = listed.group(2);
            } else if (listed.matches() && table.endsWith(" " + NodeRuleset.TABLE)) {
                chains.put(table, listed.group(2));
            }
        }
        return chains;
    }

    private void runInBatches(List<String> statements) throws IOException {
        StringBuilder batch = new StringBuilder();
        for (String statement : statements) {
            if (!batch.isEmpty() && batch.length() + statement.length() > BATCH_CHARACTERS) {
                nft.run(batch.toString());
                batch.setLength(0);
            }
            batch.append(statement);
        }
        if (!batch.isEmpty()) {
            nft.run(batch.toString());
        }
    }
}
