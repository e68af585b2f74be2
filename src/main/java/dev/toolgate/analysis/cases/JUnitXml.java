package dev.toolgate.analysis.cases;

import dev.toolgate.net.Text;
import java.io.StringWriter;
import java.util.List;
import java.util.function.Predicate;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Reports in the XML that CI systems read: a suite for each, and a test case for each of its entries. */
public final class JUnitXml {
    private final XMLStreamWriter xml;
    private final Predicate<TestReport.Entry> failing;

    private JUnitXml(XMLStreamWriter xml, Predicate<TestReport.Entry> failing) {
        this.xml = xml;
        this.failing = failing;
    }

    /** An entry that neither passed nor is {@code failing} is shown as skipped. */
    public static String of(List<TestReport> reports, Predicate<TestReport.Entry> failing) {
        StringWriter text = new StringWriter();
        try {
            XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
            xml.writeStartDocument("UTF-8", "1.0");
            xml.writeStartElement("testsuites");
            for (TestReport report : reports) {
                new JUnitXml(xml, failing).suite(report);
            }
            xml.writeEndDocument();
            xml.close();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return text + "\n";
    }

    private void suite(TestReport report) throws XMLStreamException {
        List<TestReport.Entry> entries = report.entries();
        long failures = entries.stream().filter(failing).count();
        long passed = entries.stream()
                .filter(entry -> entry.status() == TestReport.Status.PASSED)
                .count();
        start("testsuite");
        attribute("name", report.name());
        attribute("tests", entries.size());
        attribute("failures", failures);
        attribute("errors", 0);
        attribute("skipped", entries.size() - passed - failures);
        for (TestReport.Entry entry : entries) {
            start("testcase");
            attribute("classname", report.name());
            attribute("name", entry.name());
            if (entry.status() != TestReport.Status.PASSED) {
                start(failing.test(entry) ? "failure" : "skipped");
                attribute("message", String.valueOf(entry.message()));
                xml.writeCharacters(Text.printable(entry.source()) + "\n");
                xml.writeCharacters(
                        entry.explanation() == null ? "" : entry.explanation().text());
                xml.writeEndElement();
            }
            xml.writeEndElement();
        }
        xml.writeEndElement();
    }

    private void start(String element) throws XMLStreamException {
        xml.writeCharacters("\n");
        xml.writeStartElement(element);
    }

    /** XML has no escape for most control characters. */
    private void attribute(String name, Object value) throws XMLStreamException {
        xml.writeAttribute(name, Text.printable(value.toString()));
    }
}
