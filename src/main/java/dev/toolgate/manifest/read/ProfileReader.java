package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Input;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Cidr;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads a SecurityProfile or a GlobalSecurityProfile. */
final class ProfileReader {

    private static final int MAX_RULE_NAME = 253;

    private ProfileReader() {}

    static SecurityProfile read(ObjectId id, Field root) {
        Field spec = root.require("spec").only("selector", "priority", "rules", "audit", "inputs", "tcpRules");

        Set<String> tcpNames = new HashSet<>();
        Set<String> inputNames = new HashSet<>();
        return new SecurityProfile(
                id,
                root.location(),
                AnnotationsReader.read(id, root),
                Ordering.created(root),
                Ordering.priority(spec),
                LabelReader.selector(spec.require("selector")),
                rules(spec.get("rules"), id),
                spec.get("tcpRules").list(rule -> tcpRule(rule, tcpNames)),
                spec.get("inputs").list(input -> input(input, inputNames, id)),
                AuditReader.read(spec.get("audit")));
    }

    static List<Rule> rules(Field list, ObjectId profile) {
        Set<String> names = new HashSet<>();
        return list.list(rule -> rule(rule, names, profile));
    }

    private static Input input(Field field, Set<String> names, ObjectId profile) {
        field.only("name", "inline", "configMap").exactlyOne("inline", "configMap");
        Field configMap = field.get("configMap").only("name", "namespace");
        if (profile.kind().isGlobal()) {
            configMap.require("namespace").nonEmptyText(Format.NAMESPACE.maxLength());
        }
        return new Input(
                field.require("name").unique(Format.ENTRY_NAME, names),
                DataReader.texts(field.get("inline")),
                configMap.isPresent() ? ReferenceReader.read(Kind.CONFIG_MAP, configMap, profile) : null);
    }

    private static Rule rule(Field field, Set<String> names, ObjectId profile) {
        field.only("name", "match", "actions");
        String name = ruleName(field, names);
        boolean tls = field.get("actions").get("tls").isPresent();
        List<Match> match = field.require("match").nonEmptyList(entry -> MatchReader.read(entry, tls));
        return new Rule(
                name,
                field.location(),
                match.isEmpty() ? List.of(MatchReader.ANY_HOST) : match,
                ActionsReader.read(field.require("actions"), profile));
    }

    private static String ruleName(Field rule, Set<String> taken) {
        Field field = rule.require("name");
        String name = field.nonEmptyText(MAX_RULE_NAME);
        if (!taken.add(name)) {
            field.fail("another rule of this profile is named " + Field.quote(name));
        }
        return name;
    }

    private static TcpRule tcpRule(Field field, Set<String> names) {
        field.only("name", "match", "action");
        return new TcpRule(
                ruleName(field, names),
                field.location(),
                field.require("action").oneOf("Deny", "Allow").equals("Allow"),
                field.require("match").nonEmptyList(ProfileReader::tcpTarget));
    }

    private static TcpRule.Target tcpTarget(Field field) {
        field.only("cidrs", "ports");
        return new TcpRule.Target(
                field.get("cidrs").items().stream()
                        .flatMap(range -> range.parsed(Cidr::parse).stream())
                        .toList(),
                field.get("ports").list(port -> port.integer(1, TrafficRule.Ports.MAX, 1)));
    }
}
