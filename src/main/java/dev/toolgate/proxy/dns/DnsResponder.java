package dev.toolgate.proxy.dns;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.dns.DnsAnswer;
import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.origin.Resolver;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsOpCode;
import io.netty.handler.codec.dns.DnsQuery;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One more front on the enforcer. A name that the caller could never reach is asked of nobody, and of any other query
 * only the name and the type are passed on, so that nothing else in it can carry data out.
 */
public final class DnsResponder {
    private static final int TTL_SECONDS = 10;
    private static final int MAX_WAITING_PER_CALLER = 256;

    /** Their records hold no compressed name once Netty has read them. HTTPS records would offer QUIC and ECH. */
    private static final Set<DnsRecordType> RELAYED = Set.of(
            DnsRecordType.CNAME,
            DnsRecordType.MX,
            DnsRecordType.NS,
            DnsRecordType.PTR,
            DnsRecordType.SRV,
            DnsRecordType.TXT);

    private final Enforcer enforcer;
    private final Resolver resolver;
    private final DecisionSink records;
    private final Function<Host, CompletableFuture<List<InetAddress>>> addresses;
    private final Multiset<InetAddress> waiting = ConcurrentHashMultiset.create();

    public DnsResponder(Enforcer enforcer, Resolver resolver, DecisionSink records) {
        this(enforcer, resolver, records, resolver::addressesOrNone);
    }

    private DnsResponder(
            Enforcer enforcer,
            Resolver resolver,
            DecisionSink records,
            Function<Host, CompletableFuture<List<InetAddress>>> addresses) {
        this.addresses = addresses;
        this.enforcer = enforcer;
        this.resolver = resolver;
        this.records = records;
    }

    /** A responder that gives a stand-in for each name that exists, or that only the company proxy can know of. */
    public DnsResponder answeringWith(StandIns standIns) {
        return new DnsResponder(
                enforcer,
                resolver,
                records,
                name -> resolver.mayExist(name).thenApply(exists -> exists ? List.of(standIns.of(name)) : List.of()));
    }

    /** The future never fails. The query is not used once this has returned. */
    CompletableFuture<DnsAnswer> answer(Caller caller, DnsQuery query) {
        if (!query.opCode().equals(DnsOpCode.QUERY) || query.count(DnsSection.QUESTION) != 1) {
            return only(DnsResponseCode.NOTIMP);
        }
        DnsQuestion question = query.recordAt(DnsSection.QUESTION);
        DecisionRecorder recorder = new DecisionRecorder(records, caller, DecisionRecord.Kind.DNS);
        Host name = hostName(question);
        if (name == null) {
            recorder.record(
                    Verdict.Deny.blocked(Reason.LOOKUP_DENIED, 403, "the question is not about a host name"), 0);
            return only(DnsResponseCode.NXDOMAIN);
        }
        Message lookup = new Message.Lookup(name);
        CompletableFuture<Verdict> verdict = new CompletableFuture<>();
        enforcer.preview(caller, lookup, outcome -> verdict.complete(((Progress.Done) outcome).verdict()));
        return verdict.thenCompose(judged -> {
            if (judged instanceof Verdict.Allow) {
                return fetch(caller.address(), name, question);
            }
            recorder.destination(lookup.authority());
            recorder.record(judged, 0);
            // A caller that is not known yet must not take the name to be missing.
            return only(
                    judged.decision().reason() == Reason.LOOKUP_DENIED
                            ? DnsResponseCode.NXDOMAIN
                            : DnsResponseCode.SERVFAIL);
        });
    }

    private CompletableFuture<DnsAnswer> fetch(InetAddress caller, Host name, DnsQuestion question) {
        if (waiting.count(caller) >= MAX_WAITING_PER_CALLER) {
            return only(DnsResponseCode.SERVFAIL);
        }
        waiting.add(caller);
        CompletableFuture<DnsAnswer> answer = RELAYED.contains(question.type())
                ? resolver.ask(name, question.type())
                : addresses.apply(name).thenApply(found -> ofAddresses(question, found));
        return answer.handle((found, failure) -> {
            waiting.remove(caller);
            return failure == null && found.isDefinite() ? found : new DnsAnswer(DnsResponseCode.SERVFAIL, List.of());
        });
    }

    private static DnsAnswer ofAddresses(DnsQuestion question, List<InetAddress> addresses) {
        return new DnsAnswer(
                addresses.isEmpty() ? DnsResponseCode.NXDOMAIN : DnsResponseCode.NOERROR,
                addresses.stream()
                        .filter(address -> question.type()
                                .equals(address instanceof Inet4Address ? DnsRecordType.A : DnsRecordType.AAAA))
                        .<DnsRecord>map(address -> new DefaultDnsRawRecord(
                                question.name(),
                                question.type(),
                                TTL_SECONDS,
                                Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(address.getAddress()))))
                        .toList());
    }

    private static @Nullable Host hostName(DnsQuestion question) {
        try {
            Host name = Host.parse(question.name());
            return name.isAddress() || question.dnsClass() != DnsRecord.CLASS_IN ? null : name;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    private static CompletableFuture<DnsAnswer> only(DnsResponseCode code) {
        return CompletableFuture.completedFuture(new DnsAnswer(code, List.of()));
    }
}
