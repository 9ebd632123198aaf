<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <mode>annotation</mode>
      <labels>
        <label><name>Hook</name></label>
        <label><name>Hook tip</name></label>
        <label><name>Organ</name></label>
      </labels>
    </task>
  </meta>
  <image id="0" name="left/000025.png" width="8" height="6">
    <mask label="Hook tip" occluded="0" rle="1, 2, 1, 3, 2, 1, 2" left="3" top="1" width="4" height="3" z_order="1"/>
    <polygon label="Organ" occluded="0" points="1.00,2.00;6.00,2.00;6.00,5.00;1.00,5.00" z_order="0"/>
    <box label="Hook" occluded="1" xtl="3.00" ytl="1.50" xbr="7.00" ybr="4.50" z_order="0"/>
  </image>
  <image id="1" name="left/000050.png" width="8" height="6">
    <mask label="Organ" occluded="0" rle="0, 4, 2" left="5" top="4" width="3" height="2" z_order="0"/>
  </image>
  <image id="2" name="left/000075.png" width="8" height="6"/>
</annotations>
