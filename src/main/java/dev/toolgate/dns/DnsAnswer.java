package dev.toolgate.dns;

import dev.toolgate.net.Addresses;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.dns.DefaultDnsRawRecord;
import io.netty.handler.codec.dns.DnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.handler.codec.dns.DnsSection;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the servers said to one question.
 *
 * @param code null if none of them replied
 * @param records the answer section; each holds heap memory only, and needs no release
 */
public record DnsAnswer(@Nullable DnsResponseCode code, List<DnsRecord> records) {
    static final DnsAnswer TIMED_OUT = new DnsAnswer(null, List.of());

    static DnsAnswer of(DnsResponse response) {
        List<DnsRecord> records = new ArrayList<>();
        for (int i = 0; i < response.count(DnsSection.ANSWER); i++) {
            DnsRecord record = response.recordAt(DnsSection.ANSWER, i);
            records.add(
                    record instanceof DnsRawRecord raw
                            ? new DefaultDnsRawRecord(
                                    raw.name(),
                                    raw.type(),
                                    raw.dnsClass(),
                                    raw.timeToLive(),
                                    Unpooled.unreleasableBuffer(
                                            Unpooled.wrappedBuffer(ByteBufUtil.getBytes(raw.content()))))
                            : record);
        }
        // Neither a part of the answer nor a referral to other servers says what the name does not have.
        boolean partial = response.isTruncated()
                || (response.code().equals(DnsResponseCode.NOERROR)
                        && records.isEmpty()
                        && !response.isAuthoritativeAnswer()
                        && !response.isRecursionAvailable());
        return new DnsAnswer(partial ? DnsResponseCode.SERVFAIL : response.code(), records);
    }

    /** Whether the records are all that there are, as opposed to a failure to find out. */
    public boolean isDefinite() {
        return DnsResponseCode.NOERROR.equals(code) || DnsResponseCode.NXDOMAIN.equals(code);
    }

    public Stream<InetAddress> addresses() {
        return records.stream()
                .filter(record ->
                        record.type().equals(DnsRecordType.A) || record.type().equals(DnsRecordType.AAAA))
                .map(record -> ByteBufUtil.getBytes(((DnsRawRecord) record).content()))
                .filter(bytes -> bytes.length == 4 || bytes.length == 16)
                .map(Addresses::of);
    }
}
